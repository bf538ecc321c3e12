// Some facts about every node of one type: collected into one row, or else streamed.
MATCH {{node}}
RETURN {{facts}}
