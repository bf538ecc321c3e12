"""Signals: each is one group of features that the lasso can drop and a reason can name."""
