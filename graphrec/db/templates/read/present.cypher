// Which of these nodes exist and meet a condition.
MATCH {{node}} WHERE {{key}} IN $keys AND {{condition}}
RETURN collect({{id}})
