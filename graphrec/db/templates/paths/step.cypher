// One step of a meta path.
CALL (here) {
  {{rows}}
}
WITH {{columns}}{{filter}}
WITH there AS here, {{groups}}sum(instances * weight) AS instances
