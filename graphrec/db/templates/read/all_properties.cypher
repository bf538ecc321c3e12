// Every property name on the nodes of a label.
MATCH {{node}}
UNWIND keys(it) AS name
RETURN DISTINCT name
ORDER BY name
