// The distinct values of a property, as far as they are few.
MATCH {{pattern}} WHERE {{value}} IS NOT NULL
WITH {{value}} AS value LIMIT 1000000
RETURN DISTINCT value LIMIT 100
