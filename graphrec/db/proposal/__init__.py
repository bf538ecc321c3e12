"""Propose a mapping for a graph that graphrec did not load: survey it, guess, and write."""
