// The atomic instances of half a meta path from a page of nodes, counted by their ends and by the
// values that the other half must match. Parallel lists travel far quicker than rows.
MATCH {{start}} WHERE {{on_page}}
CALL (start) {
  {{walk}}
  RETURN here AS end, {{kept}}instances
}
WITH * WHERE {{end}} IS NOT NULL
RETURN {{columns}}
