"""`one_hot` and `multi_hot` on class numbers."""

from harness import series
from harness.jobs import NUMPY, encode


class OneHot(series.CostsAndRatios):
    operation = "One-hot encode labels"
    workloads = (
        encode("labels-tiny", (32,), 10),
        encode("labels-batch", (256,), 1000),
        encode("labels-smoothed", (4096,), 1000, on=0.9, off=1e-4),
        encode("labels-dataset", (1_000_000,), 10),
        encode("tokens", (8, 256), 32000, index_dtype="int32"),
        encode("masks-nchw", (8, 512, 512), 21, axis=1, index_dtype="uint8"),
        encode("volume-bool", (2, 128, 128, 128), 14, axis=1, index_dtype="int16", dtype="bool"),
        encode("dna-codes", (64, 131072), 4, index_dtype="uint8", dtype="uint8"),
    )


class MultiHot(series.CostsAndRatios):
    operation = "Multi-hot encode tags"
    workloads = (
        encode("tags-tiny", (32, 3), 20, op="multi_hot", rivals=NUMPY),
        encode("tags", (100_000, 5), 200, op="multi_hot", rivals=NUMPY),
    )


class Sparse(series.Costs):
    """NumPy has no idiom for a sparse result, and the dense one would not fit."""

    operation = "Encode into a sparse matrix"
    workloads = (
        encode("sparse-tiny", (32,), 10, sparse=True, rivals=("scipy", "sklearn")),
        encode("sparse", (1_000_000,), 1000, sparse=True, rivals=("scipy", "sklearn")),
    )
