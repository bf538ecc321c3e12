// Delete a person. Returns how many relationships went, and the places that they had visited.
MATCH {{user}}
WHERE {{key}} IN $keys
WITH user, COUNT { (user)--() } AS links, COLLECT { MATCH {{visit}} RETURN DISTINCT {{poi_key}} } AS pois
DETACH DELETE user
RETURN links, pois
