// The name and id of the database that this session is on.
CALL db.info() YIELD name, id
RETURN name, id
