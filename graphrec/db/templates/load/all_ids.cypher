// The id of every node of one label.
MATCH {{node}}
WHERE {{key}} IS NOT NULL
RETURN {{key}}
