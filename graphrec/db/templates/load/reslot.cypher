// Give the check-ins at some places the slots that those places' clocks showed.
UNWIND range(0, size($ids) - 1) AS row
MATCH {{poi}}
MATCH {{visit}}
WITH row, visit, {{time}} AS time
WITH visit, {{clock}} AS clock
WITH visit, {{new_slot}} AS slot
WHERE coalesce({{slot}}, '') <> coalesce(slot, '')
CALL (visit, slot) {
  SET {{slot}} = slot
} IN TRANSACTIONS OF 10000 ROWS
