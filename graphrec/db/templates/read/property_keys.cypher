// Every property name that the database has ever stored.
CALL db.propertyKeys() YIELD propertyKey
RETURN propertyKey
