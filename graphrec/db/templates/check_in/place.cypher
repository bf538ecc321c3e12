// A place's id as stored, and its position.
MATCH {{poi}}
WHERE {{key}} IN $keys
RETURN {{key}}, {{lat}}, {{lon}}
