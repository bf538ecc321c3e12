// A few stored values, to see which type a property has.
MATCH {{pattern}}
WHERE {{value}} IS NOT NULL
RETURN {{value}}
LIMIT 100
