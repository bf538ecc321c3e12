// Delete every relationship that graphrec published from these nodes.
MATCH (source)
WHERE elementId(source) IN $elements
MATCH (source)-[link]->()
WHERE link.graphrec IS NOT NULL
DELETE link
RETURN count(*)
