// A place's id as stored, and its position.
MATCH {{poi}}
WHERE {{key}} IN $keys AND {{kept}}
RETURN {{key}}, {{lat}}, {{lon}}
