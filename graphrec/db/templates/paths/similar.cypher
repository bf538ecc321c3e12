// PathSim peers: twice the instances between two nodes, over those from each back to itself.
{{start}}
CALL (start) {
  {{start_round_trips}}
}
WITH start, round_trips AS own
CALL (start) {
  {{walk}}
  WITH here AS peer, instances WHERE peer <> start AND {{shown}}
  RETURN collect(peer) AS peers, collect(instances) AS shares
}
// A peer's round trips cost a walk, but what it shares already caps its score. So the most
// promising peers set a floor, and only those that could reach the floor are walked.
CALL (own, peers, shares) {
  UNWIND range(0, size(peers) - 1) AS at
  WITH peers[at] AS peer, shares[at] AS shared
  WITH peer, shared ORDER BY {{ceiling}} DESC LIMIT 2 * $k
  CALL (peer) {
    {{peer_round_trips}}
  }
  WITH shared, own + round_trips AS total WHERE total > 0
  WITH 2.0 * shared / total AS score ORDER BY score DESC LIMIT $k
  RETURN CASE count(*) WHEN $k THEN 0.999999 * min(score) ELSE 0 END AS floor
}
UNWIND range(0, size(peers) - 1) AS at
WITH own, floor, peers[at] AS peer, shares[at] AS shared WHERE {{ceiling}} >= floor
CALL (peer) {
  {{peer_round_trips}}
}
WITH {{id}} AS id, shared, own + round_trips AS total WHERE total > 0
RETURN id, 2.0 * shared / total AS score
ORDER BY score DESC, id
LIMIT $k
