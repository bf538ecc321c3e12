"""The learning algorithms: arrays in, arrays out."""
