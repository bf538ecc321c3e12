// The visits of a page of users, as parallel lists, which travel far quicker than rows.
// `collect` drops nulls, so no column may hold one.
MATCH {{here}} WHERE {{on_page}}
CALL (here) {
  {{rows}}
}
WITH * WHERE {{target}} IS NOT NULL
RETURN {{columns}}
