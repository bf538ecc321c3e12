// The property names on a few nodes of a label.
MATCH {{node}}
WITH node LIMIT 500
UNWIND keys(node) AS name
RETURN DISTINCT name
ORDER BY name
