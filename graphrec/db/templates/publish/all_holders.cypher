// Every node from which graphrec has published anything.
MATCH (source)
WHERE EXISTS { (source)-[link]->() WHERE link.graphrec IS NOT NULL }
RETURN elementId(source)
