// What tells a home: a place's position, its categories and, if few people go there, their visits.
// A few other places show what is usual in this graph.
CALL () {
  MATCH {{here}} WHERE {{key}} IN $keys RETURN here
  UNION
  MATCH {{here}} RETURN here LIMIT 100
}
CALL (here) {
  CALL (here) {
    {{visitors}}
  }
  WITH DISTINCT there LIMIT $household + 1
  RETURN count(*) <= $household AS is_quiet
}
CALL (here, is_quiet) {
  UNWIND CASE WHEN is_quiet THEN [1] ELSE [] END AS once
  CALL (here) {
    {{visitors}}
  }
  RETURN collect([elementId(there), weight]) AS visits
}
WITH * WHERE {{key}} IS NOT NULL
RETURN collect([{{id}}, {{lat}}, {{categories}}, visits])
