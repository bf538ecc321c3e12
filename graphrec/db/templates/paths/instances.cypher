// The instances of a meta path. One MATCH never uses a relationship twice, which would lose some,
// so each step has a MATCH of its own. Summing between steps keeps the rows few.
{{start}}
CALL (start) {
  {{walk}}
  RETURN here AS end, {{kept}}instances
}
WITH {{source}} AS source, {{target}} AS target, {{kept}}instances{{filter}}
RETURN source, target, {{kept}}instances
