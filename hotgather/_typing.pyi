"""What the stubs of the public functions share. It exists for type checkers only.

Other libraries' arrays are known by their methods. An import would be Any where the library is missing, and then
match every argument. pandas and xarray make up any attribute, so each protocol has a method that they contradict.
"""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, Protocol, SupportsIndex, TypedDict, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from hotgather._rules.labels.alphabets import Alphabet
from hotgather._rules.types import GatherMode, OneHotMode

T = TypeVar("T")

# These two name the result's type by a method, since a subclass such as `nn.Parameter` gives a plain tensor.
class Torch[Result](Protocol):
    def cpu(self) -> Result: ...
    def size(self, dim: int, /) -> int: ...

class Jax[Result](Protocol):
    def block_until_ready(self) -> Result: ...
    def astype(self, dtype: Any, /, *, device: Any) -> Any: ...

class Xarray(Protocol):
    def copy(self, *, deep: bool, data: Any) -> Any: ...

class Dask(Protocol):
    def to_delayed(self) -> Any: ...
    def repeat(self, repeats: int, /, *, axis: int) -> Any: ...
    def argmax(self, *, split_every: int) -> Any: ...

class Shaped(Protocol):
    @property
    def shape(self) -> Any: ...

class TorchDType(Protocol):
    @property
    def is_floating_point(self) -> bool: ...

type Axis = SupportsIndex | str
type Depth = SupportsIndex | None
type Flag = bool | np.bool_
type AnyDType = DTypeLike | TorchDType | None

type Array = NDArray[Any]
type Tensor[T] = Torch[T] | Jax[T]
type Matrix = np.ndarray[tuple[int, int, *tuple[int, ...]], Any]
type Numbers = np.ndarray[Any, np.dtype[np.number[Any] | np.bool_]]
# Indices that leave the kind of the result to data of another library.
type Bare = int | np.integer[Any] | Array | Tensor[Any]
type Indices = Bare | Sequence[Bare | Sequence[Any]]

ScalarT = TypeVar("ScalarT", bound=np.generic)
type DTypeOf[ScalarT: np.generic] = type[ScalarT] | np.dtype[ScalarT]
OutT = TypeVar("OutT", bound=Shaped)
XarrayT = TypeVar("XarrayT", bound=Xarray)
WrapperT = TypeVar("WrapperT", bound=Xarray | Dask)

# mypy gives up on an NDArray[Any] that fits two overloads, unless both take it as the same type. So the inputs that
# give NumPy results are type variables, and so are those of each function's last overload, which takes the rest.
OtherT = TypeVar("OtherT")
LabelsT = TypeVar("LabelsT", bound=Array | Sequence[Any] | float | np.generic)
ArrayT = TypeVar("ArrayT", bound=Array | Sequence[Any])
RowsT = TypeVar("RowsT", bound=Matrix | Sequence[Sequence[Any] | Array])

class _Labels(TypedDict, total=False):
    mode: OneHotMode
    wrap_negative: Flag
    ignore_index: object
    fill_value: object
    classes: Iterable[Any] | Alphabet | None

class Float32(_Labels, total=False):
    on_value: None
    off_value: None
    dtype: None
    sparse: Literal[False]

class _Values(_Labels, total=False):
    on_value: object
    off_value: object

class Typed(_Values, total=False):
    sparse: Literal[False]

class Dense(Typed, total=False):
    dtype: AnyDType

class Sparse(_Values, total=False):
    dtype: AnyDType

class Encoding(Sparse, total=False):
    sparse: Flag

# `one_hot` and `OneHot` take each of those with two more options.
class _Single(TypedDict, total=False):
    length: SupportsIndex | None
    smoothing: float | None

class OneFloat32(Float32, _Single): ...
class OneTyped(Typed, _Single): ...
class OneDense(Dense, _Single): ...
class OneSparse(Sparse, _Single): ...
class OneEncoding(Encoding, _Single): ...

class Decoding(TypedDict, total=False):
    axis: Axis
    off_value: object
    missing: SupportsIndex

class Bounds(TypedDict, total=False):
    mode: GatherMode
    wrap_negative: Flag | None
    ignore_index: SupportsIndex | Iterable[SupportsIndex] | None
    fill_value: object

class Batched(Bounds, total=False):
    batch_dims: SupportsIndex
