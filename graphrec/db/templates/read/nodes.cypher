// Some facts about each node of one type and one part: collected into one row, or else streamed.
MATCH {{node}} WHERE ($part = '' OR elementId(node) ENDS WITH $part) AND {{where}}
RETURN {{facts}}
