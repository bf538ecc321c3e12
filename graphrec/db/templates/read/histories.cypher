// Each user's visits, as parallel lists, and friends as they are now. Rows stream, so a page may
// be any size.
MATCH {{here}} WHERE {{key}} IN $keys
CALL (here) {
  CALL (here) {
    {{visits}}
  }
  RETURN {{lists}}
}
RETURN {{id}} AS user,
       {{opted_out}} AS opted_out,
       [{{names}}] AS visits,
       COLLECT { MATCH {{friendship}} WHERE friend <> here RETURN {{friend}} } AS friends
