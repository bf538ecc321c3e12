// A user's ten PathSim peers along U-[slot=t]-P-[slot=t]-U: the same places at the same times.
// The instances of all the atomic paths are summed before the division.
// :param user => 'alice'
MATCH (user:User {id: $user})-[visit:CHECKED_IN]->(place:POI) WHERE visit.slot IS NOT NULL
WITH user, place, visit.slot AS slot, sum(coalesce(visit.count, 1)) AS visits
WITH user, sum(visits * visits) AS own, collect({place: place, slot: slot, visits: visits}) AS half
UNWIND half AS mine
WITH user, own, mine.place AS place, mine.slot AS slot, mine.visits AS visits
MATCH (place)<-[visit:CHECKED_IN]-(peer:User)
WHERE visit.slot = slot AND peer <> user AND coalesce(peer.opted_out, false) = false
WITH peer, own, sum(visits * coalesce(visit.count, 1)) AS shared
CALL (peer) {
  MATCH (peer)-[visit:CHECKED_IN]->(place:POI) WHERE visit.slot IS NOT NULL
  WITH place, visit.slot AS slot, sum(coalesce(visit.count, 1)) AS visits
  RETURN sum(visits * visits) AS theirs
}
RETURN peer.id AS id, 2.0 * shared / (own + theirs) AS score
ORDER BY score DESC, id
LIMIT 10
