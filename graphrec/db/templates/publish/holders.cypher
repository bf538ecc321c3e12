// Every node that has a published list of one kind.
MATCH {{source}}
WHERE EXISTS { (source)-[link:{{type}}]->() WHERE link.graphrec = $kind }
RETURN elementId(source), {{source_key}}
