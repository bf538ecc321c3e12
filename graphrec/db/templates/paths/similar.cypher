// PathSim peers: twice the instances between two nodes, over those from each back to itself.
{{start}}
CALL (start) {
  {{start_round_trips}}
}
WITH start, round_trips AS own
CALL (start) {
  {{walk}}
  RETURN here AS peer, instances AS shared
}
WITH own, peer, shared, {{id}} AS id WHERE peer <> start AND {{shown}} AND NOT id IN $hidden
CALL (peer) {
  {{peer_round_trips}}
}
WITH id, shared, own + round_trips AS total WHERE total > 0
RETURN id, 2.0 * shared / total AS score
ORDER BY score DESC, id
LIMIT $k
