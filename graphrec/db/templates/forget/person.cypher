// Delete people whose relationships have gone.
MATCH {{user}}
WHERE {{key}} IN $keys
DETACH DELETE user
