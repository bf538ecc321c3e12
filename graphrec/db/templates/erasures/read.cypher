// Every erasure. People appear in it only as keyed hashes.
MATCH (erasure:{{erasure}})
RETURN erasure { .id, .database, .at, .key, .people, .opted_out }
