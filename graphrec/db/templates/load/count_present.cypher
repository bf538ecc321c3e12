// How many of these nodes exist.
MATCH {{node}}
WHERE {{key}} IN $ids
RETURN count(*)
