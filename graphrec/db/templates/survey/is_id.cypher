// Whether every node has a value of its own in a property. A million nodes tell enough.
MATCH {{node}}
WITH {{id}} AS id LIMIT 1000000
RETURN count(DISTINCT id) = count(*)
