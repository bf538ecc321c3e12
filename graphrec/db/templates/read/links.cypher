// The links that leave a page of nodes, counted by their ends and their attribute values.
MATCH {{here}} WHERE {{on_page}}
CALL (here) {
  CALL (here) {
    {{rows}}
  }
  RETURN {{groups}}, sum(weight) AS weight
}
WITH * WHERE {{target}} IS NOT NULL
RETURN {{columns}}
