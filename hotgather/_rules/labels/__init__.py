"""Labels that are not class numbers."""
