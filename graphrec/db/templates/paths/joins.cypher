// The labels that each relationship type may join. Neo4j guesses them from its counts, and may
// list a pair that no relationship joins.
CALL db.schema.visualization() YIELD nodes, relationships
RETURN nodes, relationships
