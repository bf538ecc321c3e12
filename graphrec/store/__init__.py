"""Saved models: their format, the older formats, and the models that a home keeps."""
