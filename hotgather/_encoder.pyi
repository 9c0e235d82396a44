from collections.abc import Iterable
from types import GenericAlias
from typing import Any, Literal, Unpack, overload

import numpy as np
from numpy.typing import NDArray

from hotgather._functions import Encoder
from hotgather._rules.types import Size, SizeLike
from hotgather._typing import (
    Array,
    Axis,
    Depth,
    DTypeOf,
    OneDense,
    OneEncoding,
    OneFloat32,
    OneSparse,
    OneTyped,
    OtherT,
    RowsT,
    ScalarT,
    WrapperT,
)

# The type parameter is the encoder's result for NumPy labels. Literal["sparse"] stands for SciPy's array, because
# that class would match every type when SciPy's stubs are not installed.
class OneHot[Result = object](Encoder[Result]):
    @overload
    def __init__(
        self: OneHot[NDArray[np.float32]], depth: Depth = None, *, axis: Axis = -1, **options: Unpack[OneFloat32]
    ) -> None: ...
    @overload
    def __init__(
        self: OneHot[NDArray[ScalarT]],
        depth: Depth = None,
        *,
        axis: Axis = -1,
        dtype: DTypeOf[ScalarT],
        **options: Unpack[OneTyped],
    ) -> None: ...
    @overload
    def __init__(self: OneHot[Array], depth: Depth = None, *, axis: Axis = -1, **options: Unpack[OneDense]) -> None: ...
    @overload
    def __init__(
        self: OneHot[Literal["sparse"]],
        depth: Depth = None,
        *,
        axis: Axis = -1,
        sparse: Literal[True],
        **options: Unpack[OneSparse],
    ) -> None: ...
    @overload
    def __init__(
        self: OneHot[object], depth: Depth = None, *, axis: Axis = -1, **options: Unpack[OneEncoding]
    ) -> None: ...
    @overload
    def decode(self, encoded: WrapperT, *, missing: object = None, join: Literal[False] = False) -> WrapperT: ...
    @overload
    def decode(self, encoded: RowsT, *, missing: object = None, join: Literal[False] = False) -> NDArray[Any]: ...
    @overload
    def decode(self, encoded: OtherT, *, missing: object = None, join: bool = False) -> Any: ...
    @property
    def classes(self) -> Any: ...
    @property
    def depth(self) -> int | None: ...
    @property
    def dtype(self) -> np.dtype[Any]: ...
    def output_shape(self, shape: Iterable[SizeLike]) -> tuple[Size, ...]: ...
    def __class_getitem__(cls, item: Any, /) -> GenericAlias: ...
