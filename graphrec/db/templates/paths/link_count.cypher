// How many relationships fit a pattern. Neo4j keeps this number, unless both ends have a label.
MATCH {{pattern}}
RETURN count(*)
