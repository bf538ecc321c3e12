// Which of these places have a check-in.
UNWIND $ids AS id
MATCH {{poi}}
WHERE EXISTS { {{visit}} }
RETURN collect(id)
