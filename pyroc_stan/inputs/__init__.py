"""From a table to a checked, oriented sample."""
