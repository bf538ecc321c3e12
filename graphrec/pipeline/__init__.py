"""From a request to ranked lists: history, retrieval, scoring, re-ranking and explanations."""
