// A user's published list, each place with its categories and the reason for it.
// :param user => 'alice'
MATCH (:User {id: $user})-[advice:RECOMMENDED]->(place:POI)
RETURN advice.rank AS rank,
       place.id AS poi,
       place.name AS name,
       [(place)-[:IN_CATEGORY]->(category:Category) | category.name] AS categories,
       advice.score AS score,
       advice.reason AS reason
ORDER BY rank
