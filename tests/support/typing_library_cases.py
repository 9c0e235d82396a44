"""Calls on other libraries' arrays and their types. test_typing.py has mypy check this file, and also runs it."""

from typing import Any, assert_type

import jax
import numpy as np
import pandas as pd
import torch
from dask.array.core import Array as DaskArray
from numpy.typing import NDArray
from scipy.sparse import csr_array
from xarray import DataArray

import hotgather as hg

table: NDArray[np.float32] = np.eye(2, dtype=np.float32)
square: NDArray[np.int32] = np.eye(2, dtype=np.int32)
words: NDArray[np.str_] = np.array(["a", "b"])
tensor = torch.tensor(square)
jaxed: jax.Array = jax.device_put(square, jax.devices("cpu")[0])
named = DataArray(square, dims=("row", "column"))
lazy: DaskArray = DaskArray({("square", 0, 0): square}, "square", ((2,), (2,)), square.dtype)


def tensors() -> None:
    assert_type(hg.one_hot(tensor, 2, dtype=torch.float16), torch.Tensor)
    assert_type(hg.one_hot(square, 2, dtype=torch.float16), NDArray[Any])
    assert_type(hg.one_hot([0, 1], 2, out=tensor.clone()), torch.Tensor)
    assert_type(hg.multi_hot(tensor, 2, dtype=np.uint8), torch.Tensor)
    assert_type(hg.multi_hot(tensor, 2, out=table.copy()), NDArray[np.float32])
    assert_type(hg.from_one_hot(tensor[0]), torch.Tensor)
    assert_type(hg.OneHot(2)(tensor), torch.Tensor)
    assert_type(hg.OneHot(2, on_value=5)(tensor), torch.Tensor)
    assert_type(hg.OneHot(classes="ab").decode(tensor), Any)  # text stays in NumPy
    assert_type(hg.gather(tensor[0], 1), torch.Tensor)
    assert_type(hg.gather(torch.nn.Parameter(tensor, requires_grad=False), [0]), torch.Tensor)
    assert_type(hg.gather(table, tensor), torch.Tensor)
    assert_type(hg.gather(words, tensor), Any)
    assert_type(hg.gather_elements(tensor, tensor), torch.Tensor)
    assert_type(hg.take_along_axis(tensor, square), torch.Tensor)
    assert_type(hg.gather_nd(tensor, (tensor, tensor)), torch.Tensor)
    assert_type(hg.tensor_like(tensor).fill(1), NDArray[Any])


def jax_arrays() -> None:
    assert_type(hg.one_hot(jaxed, 2, dtype=jax.numpy.bfloat16), jax.Array)
    assert_type(hg.from_one_hot(jaxed), jax.Array)
    assert_type(hg.OneHot(2)(jaxed), jax.Array)
    assert_type(hg.gather(jaxed, tensor), jax.Array)
    assert_type(hg.gather(table, jaxed), Any)  # a 64-bit table stays in NumPy


def data_arrays() -> None:
    assert_type(hg.one_hot(named, 2, axis="kind"), DataArray)
    assert_type(hg.from_one_hot(named[0], axis="column"), DataArray)
    assert_type(hg.OneHot(2)(named), DataArray)
    assert_type(hg.OneHot(classes="ab").decode(named), DataArray)
    assert_type(hg.gather(named[0], 1, "column"), DataArray)
    assert_type(hg.gather(named, lazy), DataArray)
    assert_type(hg.gather(table, named), DataArray)
    assert_type(hg.gather_elements(lazy, named), DataArray)
    assert_type(hg.take_along_axis(named, named), DataArray)
    assert_type(hg.gather_nd(named, [0, 1]), DataArray)
    assert_type(hg.gather(tensor, named), Any)
    assert_type(hg.tensor({"row": 2}).fill(0, np.int8), DataArray)
    assert_type(hg.tensor(["row"]).from_array([1]), DataArray)
    assert_type(hg.tensor_like(named).fill(0), DataArray)


def dask_arrays() -> None:
    assert_type(hg.multi_hot(lazy, 2), DaskArray)
    assert_type(hg.from_one_hot(lazy), DaskArray)
    assert_type(hg.OneHot(2)(lazy), DaskArray)
    assert_type(hg.OneHot(2).decode(lazy), DaskArray)
    assert_type(hg.gather(lazy, 1), DaskArray)
    assert_type(hg.gather(table, lazy), DaskArray)
    assert_type(hg.gather_nd(lazy, lazy), DaskArray)


def sparse_arrays() -> None:
    assert_type(hg.one_hot([0, 1], 2, sparse=True), csr_array)
    assert_type(hg.multi_hot(tensor, 2, sparse=True, dtype=np.int8), csr_array)
    assert_type(hg.OneHot(2, sparse=True)(tensor[0]), csr_array)


def pandas_objects() -> None:
    assert_type(hg.one_hot(pd.Series([0, 1]), 2), Any)
    assert_type(hg.gather(table, pd.Series([0, 1])), Any)
    assert_type(hg.from_one_hot(pd.DataFrame(table)), Any)
