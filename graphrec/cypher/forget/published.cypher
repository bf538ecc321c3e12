// Delete what graphrec published about one person.
MATCH {{user}}
WHERE {{key}} IN $keys
MATCH (user)-[link]->()
WHERE link.graphrec IS NOT NULL
DELETE link
RETURN count(*)
