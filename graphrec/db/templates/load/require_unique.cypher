// Make an id unique, which also indexes it.
CREATE CONSTRAINT {{name}} IF NOT EXISTS
FOR {{node}} REQUIRE {{key}} IS UNIQUE
