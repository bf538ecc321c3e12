// Which labels a relationship type joins, and how often. What graphrec published is left out.
MATCH (source)-[link:{{type}}]->(target) WHERE link.graphrec IS NULL
WITH labels(source) AS sources, labels(target) AS targets, count(*) AS links
UNWIND sources AS source
UNWIND targets AS target
RETURN source, target, sum(links) AS links
ORDER BY source, target
