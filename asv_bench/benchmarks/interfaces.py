"""Calls on the arrays of other libraries. Each races that library's own way."""

from harness import series
from harness.jobs import encode, through

from . import encoding, gathering

ENCODINGS = [job for job in encoding.OneHot.workloads if job.name in ("labels-tiny", "masks-nchw")]
GATHERS = [job for job in gathering.Slices.workloads if job.name in ("rows-tiny", "embedding")]


class Torch(series.CostsAndRatios):
    operation = "Encode and gather PyTorch tensors"
    workloads = through("torch", *ENCODINGS, *GATHERS)


class Jax(series.CostsAndRatios):
    operation = "Encode and gather JAX arrays"
    workloads = through("jax", *ENCODINGS, *GATHERS)


class Xarray(series.CostsAndRatios):
    operation = "Encode and gather xarray arrays"
    workloads = through("xarray", *ENCODINGS, *GATHERS)


class Dask(series.CostsAndRatios):
    operation = "Encode Dask arrays"
    workloads = through("dask", *ENCODINGS)


class Pandas(series.CostsAndRatios):
    operation = "Encode pandas categories"
    workloads = through(
        "pandas", encode("tiny", (32,), 10, dtype="bool"), encode("million", (1_000_000,), 10, dtype="bool")
    )
