// The atomic instances of U-[slot=t]-P, which is half of U-[slot=t]-P-[slot=t]-U. Each slot is one
// atomic path. The rows are a matrix H, with a row for each user and a column for each place and
// slot, and the whole path's counts are H times its transpose. Ask for a page of users at a time.
// :param users => ['alice', 'bob']
MATCH (user:User) WHERE user.id IN $users
MATCH (user)-[visit:CHECKED_IN]->(place:POI) WHERE visit.slot IS NOT NULL
RETURN user.id AS user, place.id AS poi, visit.slot AS slot,
       sum(coalesce(visit.count, 1)) AS instances
ORDER BY user, poi, slot
