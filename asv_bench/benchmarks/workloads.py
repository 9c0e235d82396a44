"""The named workloads, by group. They feed both the asv suite and the comparison with peers."""

from dataclasses import replace
from typing import Any

from .jobs import Job, Shape


def encode(name: str, shape: Shape, depth: int, op: str = "one_hot", **options: Any) -> Job:
    return Job(name, op, shape, depth, **options)


def take(name: str, data_shape: Shape, shape: Shape, axis: int = 0, op: str = "gather", **options: Any) -> Job:
    return Job(name, op, shape, data_shape=data_shape, axis=axis, **options)


BYTES: dict[str, Any] = {"index_dtype": "uint8", "dtype": "uint8"}
NUMPY = ("numpy",)

ONE_HOT = [
    encode("labels-tiny", (32,), 10),
    encode("labels-batch", (256,), 1000),
    encode("labels-smoothed", (4096,), 1000, on=0.9, off=1e-4),
    encode("labels-dataset", (1_000_000,), 10),
    encode("tokens", (8, 256), 32000, index_dtype="int32"),
    encode("masks-nchw", (8, 512, 512), 21, axis=1, index_dtype="uint8"),
    encode("volume-bool", (2, 128, 128, 128), 14, axis=1, index_dtype="int16", dtype="bool"),
    encode("dna-codes", (64, 131072), 4, **BYTES),
]
GATHER = [
    take("rows-tiny", (100, 8), (16,)),
    take("embedding", (50257, 768), (8, 1024)),
    take("recsys-rows", (4_000_000, 16), (200_000,)),
    take("shuffle-images", (50000, 32, 32, 3), (512,), dtype="uint8"),
    take("mesh-vertices", (500_000, 3), (1_000_000, 3), index_dtype="int32"),
    take("permute-1d", (10_000_000,), (10_000_000,), dtype="float64"),
    take("palette", (256, 3), (1080, 1920), **BYTES),
    take("tone-curve", (256,), (1080, 1920), **BYTES),
    take("columns", (20000, 512), (128,), axis=1),
]
ELEMENTS = [
    take("q-values", (256, 18), (256, 1), axis=1, op="gather_elements"),
    take("sort-rows", (4096, 1024), (4096, 1024), axis=1, op="gather_elements"),
    take("pixels", (1024, 1024, 3), (500_000, 2), op="gather_nd"),
]
AXES = [
    take("along-tiny", (32, 10), (32, 3), axis=1, op="take_along_axis", rivals=NUMPY),
    *(
        take(f"along-{name}-axis", (128, 160, 200), (128, 160, 200), axis=axis, op="take_along_axis", rivals=NUMPY)
        for axis, name in enumerate(["first", "middle", "last"])
    ),
    take("points-tiny", (20, 20), (16, 2), op="gather_nd", rivals=NUMPY),
    take("points", (1000, 1000, 2), (1_000_000, 2), op="gather_nd", rivals=NUMPY),
]
DNA = encode("dna-text", (64, 131072), 4, letters=True, rivals=NUMPY, **BYTES)
LABELS = [
    DNA,
    replace(DNA, name="dna-channels-first", axis=1),
    replace(DNA, name="dna-float32", dtype="float32"),
    encode("encoder-tiny", (32,), 10, interface="encoder", rivals=NUMPY),
    encode("tags-tiny", (32, 3), 20, op="multi_hot", rivals=NUMPY),
    encode("tags", (100_000, 5), 200, op="multi_hot", rivals=NUMPY),
    encode("decode-tiny", (32,), 10, op="from_one_hot", rivals=NUMPY),
    encode("decode-rows", (1_000_000,), 10, op="from_one_hot", rivals=NUMPY),
    encode("decode-long-rows", (10_000,), 1000, op="from_one_hot", rivals=NUMPY),
    encode("decode-nchw", (4, 512, 512), 21, op="from_one_hot", axis=1, rivals=NUMPY),
    encode("sparse-tiny", (32,), 10, sparse=True, rivals=("sklearn",)),
    encode("sparse", (1_000_000,), 1000, sparse=True, rivals=("sklearn",)),
    Job("fill-tiny", "fill", (4, 8), on=0.5, rivals=NUMPY),
    Job("fill-64mb", "fill", (4096, 4096), on=0.5, rivals=NUMPY),
]
_NAMED = {job.name: job for job in ONE_HOT + GATHER + ELEMENTS}


def through(interface: str, rival: str, *names: str) -> list[Job]:
    return [replace(_NAMED[name], name=f"{interface}-{name}", interface=interface, rivals=(rival,)) for name in names]


ONNX = through("onnx", "onnxruntime", *(name for name in _NAMED if name not in ("volume-bool", "dna-codes")))
INTERFACES = [
    *through("torch", "torch", "labels-tiny", "masks-nchw", "rows-tiny", "embedding"),
    *through("jax", "jax", "labels-tiny", "masks-nchw", "rows-tiny", "embedding"),
    *through("xarray", "xarray", "labels-tiny", "masks-nchw", "rows-tiny", "embedding"),
    *through("dask", "dask", "labels-tiny", "masks-nchw"),
    encode("pandas-tiny", (32,), 10, dtype="bool", interface="pandas", rivals=("pandas",)),
    encode("pandas-million", (1_000_000,), 10, dtype="bool", interface="pandas", rivals=("pandas",)),
]

GROUPS = {
    "one_hot": ONE_HOT,
    "gather": GATHER,
    "elements": ELEMENTS,
    "axes": AXES,
    "labels": LABELS,
    "onnx": ONNX,
    "interfaces": INTERFACES,
}
WORKLOADS = {job.name: job for group in GROUPS.values() for job in group}
