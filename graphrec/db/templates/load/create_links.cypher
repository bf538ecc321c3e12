// Create links from parallel lists. Each node is looked up once, however many links it gets.
// One that was deleted meanwhile is null here, which fails the batch instead of losing its links.
WITH
  COLLECT {
    UNWIND range(0, size($sources) - 1) AS position
    OPTIONAL MATCH {{source}}
    RETURN node ORDER BY position
  } AS sources,
  COLLECT {
    UNWIND range(0, size($targets) - 1) AS position
    OPTIONAL MATCH {{target}}
    RETURN node ORDER BY position
  } AS targets
UNWIND range(0, size($source) - 1) AS row
WITH row, sources[$source[row]] AS source, targets[$target[row]] AS target
CREATE {{hop}}
