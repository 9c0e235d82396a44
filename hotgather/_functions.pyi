"""The type of each result.

Overloads go from `out`, through the other libraries and then NumPy, to Any for the rest. If NumPy's came first,
pyright would take an input of unknown type for a NumPy array.
"""

from collections.abc import Sequence
from typing import Any, Literal, Unpack, overload

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from hotgather._typing import (
    Array,
    ArrayT,
    Axis,
    Batched,
    Bounds,
    Dask,
    Decoding,
    Dense,
    Depth,
    DTypeOf,
    Encoding,
    Float32,
    Indices,
    LabelsT,
    Numbers,
    OneDense,
    OneEncoding,
    OneFloat32,
    OneSparse,
    OneTyped,
    OtherT,
    OutT,
    RowsT,
    ScalarT,
    Sparse,
    T,
    Tensor,
    Torch,
    Typed,
    WrapperT,
    Xarray,
    XarrayT,
)

@overload
def one_hot(
    indices: object, depth: Depth = None, *, axis: Axis = -1, out: OutT, **options: Unpack[OneDense]
) -> OutT: ...
@overload
def one_hot(
    indices: object,
    depth: Depth = None,
    *,
    axis: Axis = -1,
    sparse: Literal[True],
    out: None = None,
    **options: Unpack[OneSparse],
) -> csr_array: ...
@overload
def one_hot(
    indices: Tensor[T], depth: Depth = None, *, axis: Axis = -1, out: None = None, **options: Unpack[OneDense]
) -> T: ...
@overload
def one_hot(
    indices: WrapperT, depth: Depth = None, *, axis: Axis = -1, out: None = None, **options: Unpack[OneDense]
) -> WrapperT: ...
@overload
def one_hot(
    indices: LabelsT, depth: Depth = None, *, axis: Axis = -1, out: None = None, **options: Unpack[OneFloat32]
) -> NDArray[np.float32]: ...
@overload
def one_hot(
    indices: LabelsT,
    depth: Depth = None,
    *,
    axis: Axis = -1,
    dtype: DTypeOf[ScalarT],
    out: None = None,
    **options: Unpack[OneTyped],
) -> NDArray[ScalarT]: ...
@overload
def one_hot(
    indices: LabelsT, depth: Depth = None, *, axis: Axis = -1, out: None = None, **options: Unpack[OneDense]
) -> NDArray[Any]: ...
@overload
def one_hot(
    indices: OtherT, depth: Depth = None, *, axis: Axis = -1, out: None = None, **options: Unpack[OneEncoding]
) -> Any: ...
@overload
def multi_hot(indices: object, depth: Depth = None, *, out: OutT, **options: Unpack[Dense]) -> OutT: ...
@overload
def multi_hot(
    indices: object, depth: Depth = None, *, sparse: Literal[True], out: None = None, **options: Unpack[Sparse]
) -> csr_array: ...
@overload
def multi_hot(indices: Tensor[T], depth: Depth = None, *, out: None = None, **options: Unpack[Dense]) -> T: ...
@overload
def multi_hot(indices: WrapperT, depth: Depth = None, *, out: None = None, **options: Unpack[Dense]) -> WrapperT: ...
@overload
def multi_hot(
    indices: LabelsT, depth: Depth = None, *, out: None = None, **options: Unpack[Float32]
) -> NDArray[np.float32]: ...
@overload
def multi_hot(
    indices: LabelsT, depth: Depth = None, *, dtype: DTypeOf[ScalarT], out: None = None, **options: Unpack[Typed]
) -> NDArray[ScalarT]: ...
@overload
def multi_hot(indices: LabelsT, depth: Depth = None, *, out: None = None, **options: Unpack[Dense]) -> NDArray[Any]: ...
@overload
def multi_hot(indices: OtherT, depth: Depth = None, *, out: None = None, **options: Unpack[Encoding]) -> Any: ...
@overload
def from_one_hot(encoded: Tensor[T], **options: Unpack[Decoding]) -> T: ...
@overload
def from_one_hot(encoded: WrapperT, **options: Unpack[Decoding]) -> WrapperT: ...
@overload
def from_one_hot(encoded: RowsT, **options: Unpack[Decoding]) -> NDArray[np.int64]: ...
@overload
def from_one_hot(encoded: OtherT, **options: Unpack[Decoding]) -> Any: ...

class Encoder[Result = object]:
    @overload
    def __call__(self, indices: object, *, out: OutT) -> OutT: ...
    @overload
    def __call__(self: Encoder[Array], indices: Tensor[T], *, out: None = None) -> T: ...
    @overload
    def __call__(self: Encoder[Array], indices: WrapperT, *, out: None = None) -> WrapperT: ...
    @overload
    def __call__(self: Encoder[NDArray[ScalarT]], indices: LabelsT, *, out: None = None) -> NDArray[ScalarT]: ...
    @overload
    def __call__(self: Encoder[Literal["sparse"]], indices: OtherT, *, out: None = None) -> csr_array: ...
    @overload
    def __call__(self, indices: OtherT, *, out: None = None) -> Any: ...

@overload
def gather(
    data: object, indices: object, axis: Axis | None = None, *, out: OutT, **options: Unpack[Batched]
) -> OutT: ...
@overload
def gather(
    data: Tensor[T], indices: Indices, axis: Axis | None = None, *, out: None = None, **options: Unpack[Batched]
) -> T: ...
@overload
def gather(
    data: Numbers, indices: Torch[T], axis: Axis | None = None, *, out: None = None, **options: Unpack[Batched]
) -> T: ...
@overload
def gather(
    data: WrapperT, indices: Indices | Dask, axis: Axis | None = None, *, out: None = None, **options: Unpack[Batched]
) -> WrapperT: ...
@overload
def gather(
    data: Array, indices: WrapperT, axis: Axis | None = None, *, out: None = None, **options: Unpack[Batched]
) -> WrapperT: ...
@overload
def gather(
    data: Xarray | Dask, indices: XarrayT, axis: Axis | None = None, *, out: None = None, **options: Unpack[Batched]
) -> XarrayT: ...
@overload
def gather(
    data: NDArray[ScalarT], indices: ArrayT, axis: Axis | None = None, *, out: None = None, **options: Unpack[Batched]
) -> NDArray[ScalarT]: ...
@overload
def gather(
    data: Sequence[Any], indices: ArrayT, axis: Axis | None = None, *, out: None = None, **options: Unpack[Batched]
) -> NDArray[Any]: ...
@overload
def gather(
    data: T, indices: OtherT, axis: Axis | None = None, *, out: None = None, **options: Unpack[Batched]
) -> Any: ...
@overload
def gather_elements(data: object, indices: object, axis: Axis = 0, *, out: OutT, **options: Unpack[Bounds]) -> OutT: ...
@overload
def gather_elements(
    data: Tensor[T], indices: Indices, axis: Axis = 0, *, out: None = None, **options: Unpack[Bounds]
) -> T: ...
@overload
def gather_elements(
    data: Numbers, indices: Torch[T], axis: Axis = 0, *, out: None = None, **options: Unpack[Bounds]
) -> T: ...
@overload
def gather_elements(
    data: WrapperT, indices: Indices | Dask, axis: Axis = 0, *, out: None = None, **options: Unpack[Bounds]
) -> WrapperT: ...
@overload
def gather_elements(
    data: Array, indices: WrapperT, axis: Axis = 0, *, out: None = None, **options: Unpack[Bounds]
) -> WrapperT: ...
@overload
def gather_elements(
    data: Xarray | Dask, indices: XarrayT, axis: Axis = 0, *, out: None = None, **options: Unpack[Bounds]
) -> XarrayT: ...
@overload
def gather_elements(
    data: NDArray[ScalarT], indices: ArrayT, axis: Axis = 0, *, out: None = None, **options: Unpack[Bounds]
) -> NDArray[ScalarT]: ...
@overload
def gather_elements(
    data: Sequence[Any], indices: ArrayT, axis: Axis = 0, *, out: None = None, **options: Unpack[Bounds]
) -> NDArray[Any]: ...
@overload
def gather_elements(
    data: T, indices: OtherT, axis: Axis = 0, *, out: None = None, **options: Unpack[Bounds]
) -> Any: ...
@overload
def take_along_axis(
    data: object, indices: object, axis: Axis | None = -1, *, out: OutT, **options: Unpack[Bounds]
) -> OutT: ...
@overload
def take_along_axis(
    data: Tensor[T], indices: Indices, axis: Axis | None = -1, *, out: None = None, **options: Unpack[Bounds]
) -> T: ...
@overload
def take_along_axis(
    data: Numbers, indices: Torch[T], axis: Axis | None = -1, *, out: None = None, **options: Unpack[Bounds]
) -> T: ...
@overload
def take_along_axis(
    data: WrapperT, indices: Indices | Dask, axis: Axis | None = -1, *, out: None = None, **options: Unpack[Bounds]
) -> WrapperT: ...
@overload
def take_along_axis(
    data: Array, indices: WrapperT, axis: Axis | None = -1, *, out: None = None, **options: Unpack[Bounds]
) -> WrapperT: ...
@overload
def take_along_axis(
    data: Xarray | Dask, indices: XarrayT, axis: Axis | None = -1, *, out: None = None, **options: Unpack[Bounds]
) -> XarrayT: ...
@overload
def take_along_axis(
    data: NDArray[ScalarT], indices: ArrayT, axis: Axis | None = -1, *, out: None = None, **options: Unpack[Bounds]
) -> NDArray[ScalarT]: ...
@overload
def take_along_axis(
    data: Sequence[Any], indices: ArrayT, axis: Axis | None = -1, *, out: None = None, **options: Unpack[Bounds]
) -> NDArray[Any]: ...
@overload
def take_along_axis(
    data: T, indices: OtherT, axis: Axis | None = -1, *, out: None = None, **options: Unpack[Bounds]
) -> Any: ...
@overload
def gather_nd(data: object, indices: object, *, out: OutT, **options: Unpack[Batched]) -> OutT: ...
@overload
def gather_nd(data: Tensor[T], indices: Indices, *, out: None = None, **options: Unpack[Batched]) -> T: ...
@overload
def gather_nd(data: Numbers, indices: Torch[T], *, out: None = None, **options: Unpack[Batched]) -> T: ...
@overload
def gather_nd(data: WrapperT, indices: Indices | Dask, *, out: None = None, **options: Unpack[Batched]) -> WrapperT: ...
@overload
def gather_nd(data: Array, indices: WrapperT, *, out: None = None, **options: Unpack[Batched]) -> WrapperT: ...
@overload
def gather_nd(data: Xarray | Dask, indices: XarrayT, *, out: None = None, **options: Unpack[Batched]) -> XarrayT: ...
@overload
def gather_nd(
    data: NDArray[ScalarT], indices: RowsT, *, out: None = None, **options: Unpack[Batched]
) -> NDArray[ScalarT]: ...
@overload
def gather_nd(data: Sequence[Any], indices: RowsT, *, out: None = None, **options: Unpack[Batched]) -> NDArray[Any]: ...
@overload
def gather_nd(data: T, indices: OtherT, *, out: None = None, **options: Unpack[Batched]) -> Any: ...
