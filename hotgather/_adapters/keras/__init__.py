"""Keras's variables."""
