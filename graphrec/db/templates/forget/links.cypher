// Delete some relationships of these people: any, or only those that graphrec published for them.
// Returns how many went, and the places that lost a check-in.
MATCH {{user}}
WHERE {{key}} IN $keys
MATCH (user)-[link]-(other)
WHERE $all OR link.graphrec IS NOT NULL
WITH DISTINCT link, CASE WHEN link:{{visit}} THEN {{poi_key}} END AS poi
LIMIT $most
DELETE link
RETURN count(*), collect(DISTINCT poi)
