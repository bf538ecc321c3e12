// In a sample of the nodes that have such a link, the share that reach several others by it.
MATCH {{node}} WHERE EXISTS { {{pattern}} }
WITH it LIMIT 2000
RETURN avg(toInteger(COUNT { MATCH {{pattern}} RETURN DISTINCT other LIMIT 2 } > 1))
