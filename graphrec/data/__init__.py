"""The graph as arrays, and the rules that hold for it wherever it came from."""
