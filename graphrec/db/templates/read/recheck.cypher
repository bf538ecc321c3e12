// A few users' histories, and which of some places may be listed, in one trip and one row.
CALL () {
  {{histories}}
}
WITH collect([{{columns}}]) AS users
CALL () {
  MATCH {{node}} WHERE {{key}} IN $places AND {{condition}}
  RETURN collect({{id}}) AS places
}
RETURN users, places
