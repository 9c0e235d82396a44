"""xarray's DataArrays."""
