// A user's ten PathSim peers along User-POI-User. `graphrec paths cypher --similar` writes this
// query for any other symmetric path.
// :param user => 'alice'
MATCH (user:User {id: $user})-[visit:CHECKED_IN]->(place:POI)
WITH user, place, sum(coalesce(visit.count, 1)) AS visits
// A round trip may go out and back along one check-in, so each place counts visits * visits.
WITH user, sum(visits * visits) AS own, collect({place: place, visits: visits}) AS history
UNWIND history AS mine
WITH user, own, mine.place AS place, mine.visits AS visits
MATCH (place)<-[visit:CHECKED_IN]-(peer:User)
WHERE peer <> user AND coalesce(peer.opted_out, false) = false
WITH peer, own, sum(visits * coalesce(visit.count, 1)) AS shared
CALL (peer) {
  MATCH (peer)-[visit:CHECKED_IN]->(place:POI)
  WITH place, sum(coalesce(visit.count, 1)) AS visits
  RETURN sum(visits * visits) AS theirs
}
RETURN peer.id AS id, 2.0 * shared / (own + theirs) AS score
ORDER BY score DESC, id
LIMIT 10
