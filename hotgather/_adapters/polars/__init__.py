"""Polars's Series and DataFrames."""
