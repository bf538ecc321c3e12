// Some values of each property of what a pattern binds to `it`, with long ones cut short.
MATCH {{pattern}}
WITH it LIMIT 2000
UNWIND keys(it) AS name
WITH name, it[name] AS value
RETURN name, collect(
  CASE WHEN value IS :: STRING THEN left(value, 100)
       WHEN value IS :: LIST<ANY> THEN value[..3]
       ELSE value END
) AS values
ORDER BY name
