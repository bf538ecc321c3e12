// Whether a sample of these relationships has any that graphrec did not publish, and their keys.
MATCH {{pattern}}
WITH link LIMIT 1000
WITH link WHERE link.graphrec IS NULL
RETURN DISTINCT keys(link)
