// The property names on a sample of what a pattern binds to `it`.
MATCH {{pattern}}
WITH it LIMIT 10000
UNWIND keys(it) AS name
RETURN DISTINCT name
