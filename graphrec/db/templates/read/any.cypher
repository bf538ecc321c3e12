// Whether anything fits a pattern. It stops at the first match.
MATCH {{pattern}} WHERE {{condition}}
WITH true AS found LIMIT 1
RETURN count(found) > 0
