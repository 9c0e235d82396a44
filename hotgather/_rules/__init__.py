"""What a call means: its shapes, bounds, values, plans and errors. The lowest layer, which knows no back end."""
