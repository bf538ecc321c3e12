// A sample of the values that a property takes.
MATCH {{pattern}} WHERE {{value}} IS NOT NULL
WITH {{value}} AS value LIMIT 1000
RETURN DISTINCT value
