"""Arrays in storage: h5py datasets and Zarr arrays."""
