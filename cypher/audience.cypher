// The users whose published list holds a venue, the highest placed first. Scores order one user's
// list and do not compare between users: for a campaign, `graphrec audience` ranks everyone,
// and refuses a sensitive venue, which this query cannot tell.
// :param poi => 'cafe-luna'
MATCH (user:User)-[advice:RECOMMENDED]->(place:POI {id: $poi})
WHERE coalesce(user.opted_out, false) = false AND NOT EXISTS { (user)-[:CHECKED_IN]->(place) }
RETURN user.id AS user, advice.rank AS rank, advice.reason AS reason
ORDER BY rank, user
