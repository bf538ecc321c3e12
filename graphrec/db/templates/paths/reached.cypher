// How many nodes some steps of a meta path lead to, and how many of them are not the start.
{{start}}
CALL (start) {
  {{walk}}
  RETURN DISTINCT here
}
RETURN count(*), count(CASE WHEN here <> start THEN 1 END)
