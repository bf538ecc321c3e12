// The instances of U-[slot=t]-P-[slot=t]-U from one user to each other, for each slot.
// One MATCH never uses a relationship twice, which would lose the instances that go out and back
// along one check-in. So each step has its own MATCH, and the counts are summed between them.
// :param user => 'alice'
MATCH (:User {id: $user})-[visit:CHECKED_IN]->(place:POI)
WITH place, visit.slot AS slot, sum(coalesce(visit.count, 1)) AS visits
MATCH (place)<-[visit:CHECKED_IN]-(peer:User)
WHERE visit.slot = slot AND coalesce(peer.opted_out, false) = false
RETURN peer.id AS peer, slot, sum(visits * coalesce(visit.count, 1)) AS instances
ORDER BY peer, slot
