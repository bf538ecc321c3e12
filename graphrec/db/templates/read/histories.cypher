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
       {{is_kept}} AS is_kept,
       {{opted_out}} AS opted_out,
       [{{names}}] AS visits,
       [{{attributes}}] AS attributes,
       COLLECT {
         CALL (here) {
           {{friends}}
         }
         WITH there WHERE NOT {{other_opted_out}}
         RETURN {{other}}
       } AS friends,
       COLLECT { MATCH {{block}} WHERE {{is_block}} RETURN {{other}} } AS blocked
