"""Write results into the graph, where the platform can read them in plain Cypher."""
