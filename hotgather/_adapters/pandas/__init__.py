"""pandas objects."""
