"""The compiled back end."""
