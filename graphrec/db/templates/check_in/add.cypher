// Create a visit unless the user has one at that place and time. Returns a row if it was new.
MATCH {{user}}
MATCH {{poi}}
WHERE NOT EXISTS {
  MATCH {{visit}}
  WITH {{time}} AS time
  WHERE {{kind}} = $kind AND {{seconds}} = $seconds
}
CREATE {{new_visit}}
RETURN true
