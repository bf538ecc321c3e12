// The weights of some visits, which show what one visit weighs in this graph.
MATCH {{here}}
CALL (here) {
  {{rows}}
}
WITH weight LIMIT 1000
RETURN collect(weight)
