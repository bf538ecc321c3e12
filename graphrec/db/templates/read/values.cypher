// The values that an attribute takes.
MATCH {{pattern}}
RETURN DISTINCT {{value}}
