// Whether anything fits a pattern. It stops at the first match.
RETURN EXISTS { MATCH {{pattern}} WHERE {{condition}} }
