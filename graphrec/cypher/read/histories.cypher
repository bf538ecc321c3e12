// Each user's visits and friends as they are now. Rows stream, so a page may be any size.
MATCH {{here}} WHERE {{key}} IN $keys
RETURN {{id}} AS user,
       {{opted_out}} AS opted_out,
       COLLECT {
         CALL (here) {
           {{visits}}
         }
         RETURN {{visit}}
       } AS visits,
       COLLECT { MATCH {{friendship}} WHERE friend <> here RETURN {{friend}} } AS friends
