"""`hotgather.onnx`, on models of one operator."""

from functools import partial
from importlib import import_module
from typing import Any

from harness import series
from harness.cases import Call, Prepared
from harness.convert import onnx_model
from harness.jobs import encode, through

from . import encoding, gathering

# onnxruntime, the rival, has no OneHot for results of one byte.
ENCODINGS = [job for job in encoding.OneHot.workloads if job.dtype == "float32"]


class Run(series.CostsAndRatios):
    operation = "Run an ONNX model"
    workloads = through("onnx", *ENCODINGS, *gathering.Slices.workloads, *gathering.Elements.workloads)


def read_with(function: str, _hg: Any) -> Prepared:
    return getattr(import_module("hotgather.onnx"), function), onnx_model(encode("model", (32,), 10), None)[0]


class Read(series.Costs):
    operation = "Load or translate an ONNX model"
    workloads = (Call("onnx-load", partial(read_with, "load")), Call("onnx-to-python", partial(read_with, "to_python")))
