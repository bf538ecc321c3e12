// How many erasures the graph has recorded. Neo4j knows this without reading them.
MATCH (erasure:{{erasure}})
RETURN count(erasure)
