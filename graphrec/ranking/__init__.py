"""From a snapshot to ranked lists: candidates, signals, training, reasons, saved models."""
