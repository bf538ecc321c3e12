"""A real Neo4j Community server that needs neither Docker nor a system Java."""
