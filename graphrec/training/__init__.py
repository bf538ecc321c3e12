"""From a snapshot to a model: folds, examples, selection and tuning."""
