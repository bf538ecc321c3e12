// Which of these places exist, and where they are.
MATCH {{poi}}
WHERE {{key}} IN $ids
RETURN collect([{{key}}, {{lat}}, {{lon}}])
