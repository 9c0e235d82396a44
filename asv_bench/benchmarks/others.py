"""The public calls that no workload makes, since no peer has their like. Each gives a call and its one input."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from .convert import onnx_model
from .workloads import WORKLOADS

Case = tuple[Callable[[Any], Any], Any]


def _from_array(side: int, hg: Any) -> Case:
    return lambda values: hg.tensor((side, side)).from_array(values), np.arange(side * side, dtype=np.float32)


def _tensor_like(side: int, hg: Any) -> Case:
    return lambda model: hg.tensor_like(model).fill(7), np.empty((side, side), np.float32)


def _encoder_round_trip(count: int, hg: Any) -> Case:
    encoder = hg.OneHot(10)
    return lambda labels: encoder.decode(encoder(labels)), np.random.default_rng(0).integers(0, 10, count)


def _shapes(hg: Any) -> Case:
    gathers = [getattr(hg.shapes, name) for name in ("gather", "gather_elements", "take_along_axis", "gather_nd")]
    return lambda shape: [hg.shapes.one_hot(shape, 10), *(rule(shape, shape) for rule in gathers)], ("batch", 2)


def _onnx(function: str, _hg: Any) -> Case:
    return getattr(import_module("hotgather.onnx"), function), onnx_model(WORKLOADS["labels-tiny"], None)[0]


OTHERS: dict[str, Callable[[Any], Case]] = {
    "from-array-tiny": partial(_from_array, 4),
    "from-array-16mb": partial(_from_array, 2048),
    "tensor-like-tiny": partial(_tensor_like, 4),
    "tensor-like-16mb": partial(_tensor_like, 2048),
    "round-trip-tiny": partial(_encoder_round_trip, 32),
    "round-trip-million": partial(_encoder_round_trip, 1_000_000),
    "shapes": _shapes,
    "onnx-load": partial(_onnx, "load"),
    "onnx-to-python": partial(_onnx, "to_python"),
}
