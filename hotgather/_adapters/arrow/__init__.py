"""PyArrow's arrays and tables."""
