"""From a sample to curve draws."""
