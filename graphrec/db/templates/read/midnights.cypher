// In a sample of visits, how many have a time of day, and how many of those are at midnight.
MATCH {{pattern}}
WITH link LIMIT 500
WITH {{time}} AS time
WHERE time IS :: LOCAL DATETIME NOT NULL | ZONED DATETIME NOT NULL
RETURN count(*), count(CASE WHEN {{is_midnight}} THEN 1 END)
