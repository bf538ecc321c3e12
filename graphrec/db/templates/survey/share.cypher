// The share of what a pattern binds to `it` that meets a condition. A million tell enough.
MATCH {{pattern}}
WITH * LIMIT 1000000
RETURN avg(CASE WHEN {{condition}} THEN 1 ELSE 0 END)
