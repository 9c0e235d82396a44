"""Everyday jobs from images, audio, genomics and graphs. Each races every general peer."""

from harness import series
from harness.jobs import encode, take


class Channels(series.CostsAndRatios):
    operation = "Pick channels and columns"
    workloads = (
        take("rgba-to-rgb", (2160, 3840, 4), (3,), axis=2, dtype="uint8"),
        take("revcomp-channels", (256, 4096, 4), (4,), axis=2, dtype="uint8"),
        take("xyz-swap", (2_000_000, 3), (3,), axis=1),
        take("audio-channels", (4_800_000, 6), (2,), axis=1, dtype="int16"),
        take("resize-columns", (1080, 1920, 3), (1280,), axis=1, dtype="uint8"),
        take("joints", (4096, 64, 25, 3), (17,), axis=2),
    )


class Tables(series.CostsAndRatios):
    operation = "Look up in a small table"
    workloads = (
        take("depth-colour", (65536, 4), (720, 1280), index_dtype="uint16", dtype="uint8"),
        take("codebook16", (16,), (4096, 1024), index_dtype="uint8", dtype="float16"),
        take("codebook256", (256,), (2048, 1024), index_dtype="uint8"),
        take("token-remap", (50_000,), (64, 2048), index_dtype="int32", dtype="int32"),
        take("small-1d", (1000,), (10_000,), dtype="float64"),
    )


class Selections(series.CostsAndRatios):
    operation = "Select from a large array"
    workloads = (
        take("filter-1d", (10_000_000,), (3_000_000,), dtype="int64", order="sorted"),
        take("windows", (5_000_000,), (1_048_576,), order="consecutive", run=64),
        take("gnn-edges", (170_000, 128), (300_000,)),
    )


class Elements(series.CostsAndRatios):
    operation = "Gather sorted elements and keypoints"
    workloads = (
        take("topk-small", (100_000, 8), (100_000, 2), axis=1, op="gather_elements"),
        take("sort-short", (200_000, 16), (200_000, 16), axis=1, op="gather_elements"),
        take("sort-cols", (512, 2048), (512, 2048), axis=0, op="gather_elements", dtype="float64"),
        take("keypoints", (64, 64, 256), (4096, 2), op="gather_nd"),
    )


class Encodings(series.CostsAndRatios):
    operation = "One-hot encode short rows and planes"
    workloads = (
        encode("mnist-60k", (60000,), 10, index_dtype="uint8"),
        encode("atari", (2048,), 18),
        encode("chars", (128, 1014), 70, axis=1),
        encode("chess", (1024, 8, 8), 13, axis=1, index_dtype="int8"),
        encode("mulaw", (8, 16000), 256, axis=1),
    )
