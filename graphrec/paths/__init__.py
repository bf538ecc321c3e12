"""Meta paths: parse them, compile them to Cypher, and count them with sparse matrices."""
