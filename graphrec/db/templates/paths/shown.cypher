// Which of these nodes meet a condition, each with its name, and its id as a place and as a user.
MATCH {{node}} WHERE {{key}} IN $keys AND {{condition}}
RETURN collect([{{id}}, {{name}}, {{place}}, {{user}}])
