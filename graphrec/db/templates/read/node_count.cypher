// How many nodes have a label. Neo4j keeps this number, so nothing is scanned.
MATCH {{node}}
RETURN count(*)
