"""From curve draws to numbers."""
