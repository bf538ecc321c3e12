"""Other recommenders, each with the grid on which validation data tunes it."""
