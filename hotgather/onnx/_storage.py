"""Getting a model and its external data into memory, with each large tensor held once."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import onnx
from onnx.external_data_helper import ExternalDataInfo, load_external_data_for_tensor, uses_external_data

from hotgather.onnx._limits import SLACK, Budget
from hotgather.onnx._reading import blaming, element_count, read_tensor

type ModelSource = str | os.PathLike[str] | bytes | onnx.ModelProto

# A tensor of up to this many elements stays in the model's bytes.
_INLINE = 1024
_NUMBERS = ("raw_data", "float_data", "double_data", "int32_data", "int64_data", "uint64_data")


class Stored(NamedTuple):
    """A whole model, as arguments for `load`. The weights of a running model are views of `external_data`."""

    model: bytes
    external_data: dict[str, bytes]

    @property
    def size(self) -> int:
        return len(self.model) + sum(map(len, self.external_data.values()))


def store(source: ModelSource, files: Mapping[str, bytes] | None) -> Stored:
    """Move the data of each large tensor out of the model, and that of each small one into it."""
    model = _parsed(source)
    folder = Path(source).absolute().parent if isinstance(source, str | os.PathLike) else None
    reader, large = _ExternalReader(folder, files), {}
    locations: dict[tuple[int, ...], str] = {}  # only equal tensors share one
    for tensor in _tensors(model):
        with blaming(f"tensor {tensor.name!r}"):
            small = element_count(tensor.dims) <= _INLINE
            if uses_external_data(tensor):
                data = reader.read(tensor)
            elif small or tensor.data_type == onnx.TensorProto.STRING:
                continue
            elif tensor.HasField("raw_data"):
                data = tensor.raw_data
            else:
                data = onnx.numpy_helper.from_array(read_tensor(tensor, {})).raw_data
            for field in (*_NUMBERS, "external_data", "data_location"):
                tensor.ClearField(field)
            if small:
                if len(data) > 16 * _INLINE:  # no element is wider
                    raise ValueError(f"its external data of {len(data)} bytes is too long for its shape")
                tensor.raw_data = data
                continue
        location = locations.setdefault((id(data), tensor.data_type, *tensor.dims), str(len(locations)))
        large[location] = data
        tensor.data_location = onnx.TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value=location)
    return Stored(model.SerializeToString(), large)


def _parsed(source: ModelSource) -> Any:
    """A model that is ours to change."""
    if isinstance(source, onnx.ModelProto):
        model = onnx.ModelProto()
        model.CopyFrom(source)
        return model
    if isinstance(source, bytes):
        with blaming("the bytes are truncated, or not an ONNX model"):
            return onnx.load_from_string(source)
    if isinstance(source, str | os.PathLike):
        with blaming(f"{os.fspath(source)} is truncated, or not an ONNX model"):
            return onnx.load(os.fspath(source), load_external_data=False)
    raise TypeError(f"the model must be a path, an onnx.ModelProto or its bytes, not {type(source).__name__}")


def _tensors(model: Any) -> Iterator[Any]:
    """Every tensor that a supported operator can use. ONNX's own list lacks sparse tensors and default attributes."""
    nodes = [node for body in (model.graph, *model.functions) for node in body.node]
    attributes = [attribute for node in nodes for attribute in node.attribute]
    attributes += [attribute for function in model.functions for attribute in function.attribute_proto]
    yield from model.graph.initializer
    yield from (attribute.t for attribute in attributes if attribute.HasField("t"))
    sparse = [attribute.sparse_tensor for attribute in attributes if attribute.HasField("sparse_tensor")]
    for tensor in (*model.graph.sparse_initializer, *sparse):
        yield from (tensor.values, tensor.indices)


class _ExternalReader:
    """Reads from the given files, or else from the model's folder."""

    def __init__(self, folder: Path | None, files: Mapping[str, bytes] | None) -> None:
        self._folder, self._files = folder, files
        self._read: dict[tuple[Any, ...], bytes] = {}
        self._unread: dict[Any, Budget] = {}
        self._overlap = Budget(SLACK)

    def read(self, tensor: Any) -> bytes:
        """Equal tensors at one place in a file get the same object."""
        with blaming("its external data cannot be read"):
            info = ExternalDataInfo(tensor)
            key = (info.location, info.offset, info.length, tensor.data_type, *tensor.dims)
            if key not in self._read:
                file, size, data = self._from_folder(tensor) if self._files is None else _from_files(info, self._files)
                if not (self._unread.setdefault(file, Budget(size)).spend(len(data)) or self._overlap.spend(len(data))):
                    raise ValueError(f"tensors overlap in {info.location!r} by more than the limit of {SLACK:,} bytes")
                self._read[key] = data
        return self._read[key]

    def _from_folder(self, tensor: Any) -> tuple[Any, int, bytes]:
        if self._folder is None:
            raise ValueError("it is in an external file that was not loaded: pass the model's path")
        location = ExternalDataInfo(tensor).location
        path = (self._folder / location).resolve()
        if not path.is_relative_to(self._folder.resolve()):
            raise ValueError(f"{location!r} is outside the model's folder")
        # A model keeps the memory of a field that is cleared, so the data passes through a tensor of its own.
        loaded = onnx.TensorProto(name=tensor.name, external_data=tensor.external_data)
        try:
            load_external_data_for_tensor(loaded, str(self._folder))
        except OSError as error:
            raise ValueError(error) from error
        status = path.stat()
        return (status.st_dev, status.st_ino), status.st_size, loaded.raw_data


def _from_files(info: Any, files: Mapping[str, bytes]) -> tuple[Any, int, bytes]:
    if info.location not in files:
        raise ValueError(f"external_data has no {info.location!r}")
    whole, start = files[info.location], info.offset or 0
    if not isinstance(whole, bytes):
        raise ValueError(f"external_data[{info.location!r}] must be bytes, not {type(whole).__name__}")
    return info.location, len(whole), whole[start : None if info.length is None else start + info.length]
