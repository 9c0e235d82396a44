"""Gradients, compilers and devices. Each races the library's own way."""

from harness import series
from harness.duels import duels
from harness.jobs import encode, take

# Past 32 MiB. Below, whether malloc keeps the pages of these libraries varies from process to process.
EMBEDDING = take("embedding", (50257, 768), (16, 1024))
TOKENS = encode("tokens", (8, 1024), 4096)
LOG_PROBABILITIES = take("log-probabilities", (8192, 1000), (8192, 1), axis=1, op="gather_elements")


class Backward(series.CostsAndDuels):
    operation = "Gather, forward and backward"
    workloads = duels("backward", EMBEDDING, LOG_PROBABILITIES)


class Compiled(series.CostsAndDuels):
    operation = "Encode and gather in compiled PyTorch"
    workloads = duels("compiled", EMBEDDING, TOKENS)


class Jitted(series.CostsAndDuels):
    operation = "Encode and gather in jitted JAX"
    workloads = duels("jitted", EMBEDDING, TOKENS)


class EagerJax(series.CostsAndDuels):
    operation = "Encode and gather against eager JAX"
    workloads = duels("eager", encode("labels-tiny", (32,), 10), take("rows-tiny", (100, 8), (16,)))


class OpenCL(series.CostsAndDuels):
    operation = "Encode and gather on an OpenCL device"
    workloads = duels(
        "opencl",
        TOKENS,
        encode("labels", (200_000,), 100, index_dtype="int32"),
        encode("digits", (2_000_000,), 10, index_dtype="int32"),
        encode("masks", (8, 512, 512), 21, axis=1, index_dtype="uint8"),
        take("embedding", (50257, 768), (8, 1024), index_dtype="int32"),
        take("look-up", (5000,), (4_000_000,), index_dtype="int32"),
        take("permute", (10_000_000,), (4_000_000,), index_dtype="int32"),
        take("tiny", (100,), (16,), index_dtype="int32"),
    )
