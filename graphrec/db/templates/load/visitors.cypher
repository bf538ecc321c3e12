// Everyone who has checked in at any of these places.
UNWIND range(0, size($ids) - 1) AS row
MATCH {{poi}}
MATCH {{visit}}
RETURN collect(DISTINCT {{user_key}})
