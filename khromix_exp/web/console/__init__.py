"""The experimenter's console."""
