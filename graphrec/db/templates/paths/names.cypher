// Some names, from which to suggest one that was misspelt.
MATCH {{node}}
WITH {{id}} AS id, {{name}} AS name LIMIT 20000
RETURN collect([id, name])
