"""`from_one_hot`."""

from harness import series
from harness.jobs import NUMPY, encode


class FromOneHot(series.CostsAndRatios):
    operation = "Decode one-hot rows"
    workloads = (
        encode("decode-tiny", (32,), 10, op="from_one_hot", rivals=NUMPY),
        encode("decode-rows", (1_000_000,), 10, op="from_one_hot", rivals=NUMPY),
        encode("decode-long-rows", (10_000,), 1000, op="from_one_hot", rivals=NUMPY),
        encode("decode-nchw", (4, 512, 512), 21, op="from_one_hot", axis=1, rivals=NUMPY),
    )
