// Everyone who has been to a place.
MATCH {{here}} WHERE {{key}} IN $keys
CALL (here) {
  {{visitors}}
}
WITH DISTINCT there
RETURN collect({{id}})
