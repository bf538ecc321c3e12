// Set positions, and put each place in the one area that holds it.
UNWIND range(0, size($ids) - 1) AS row
MATCH {{poi}}
SET {{position}}
WITH poi, row
CALL (poi) {
  MATCH (poi)-[old:{{in_area}}]->{{any_area}}
  DELETE old
}
MATCH {{area}}
CREATE (poi)-[:{{in_area}}]->(area)
