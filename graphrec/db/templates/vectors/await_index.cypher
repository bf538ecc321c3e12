// A new index fills in the background. Wait up to an hour, so that it answers once publish returns.
CALL db.awaitIndex($name, 3600)
