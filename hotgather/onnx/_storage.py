"""Getting a model and its external data into memory, with only one copy of each large tensor."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import onnx
from onnx.external_data_helper import ExternalDataInfo, load_external_data_for_tensor, uses_external_data

from hotgather.onnx._limits import SLACK_BYTES, Budget
from hotgather.onnx._reading import checked_size, error_context, read_tensor

type ModelSource = str | os.PathLike[str] | bytes | onnx.ModelProto
type _FileKey = str | tuple[int, int]  # a key of `external_data`, or a device and an inode

# A tensor of up to this many elements stays in the model's bytes.
_MAX_INLINE_SIZE = 1024
_DATA_FIELDS = ("raw_data", "float_data", "double_data", "int32_data", "int64_data", "uint64_data")


class StoredModel(NamedTuple):
    """A whole model, as arguments for `load`. The weights of a running model are views of `external_data`."""

    model: bytes
    external_data: dict[str, bytes]

    @property
    def size(self) -> int:
        return len(self.model) + sum(map(len, self.external_data.values()))


def store_model(source: ModelSource, files: Mapping[str, bytes] | None) -> StoredModel:
    """Move the data of each large tensor out of the model, and that of each small one into it."""
    model = _parse_model(source)
    folder = Path(source).absolute().parent if isinstance(source, str | os.PathLike) else None
    reader = _ExternalReader(folder, files)
    large = {}
    locations: dict[tuple[int, ...], str] = {}  # tensors share a location only if they are equal
    for tensor in _tensors(model):
        with error_context(f"tensor {tensor.name!r}"):
            small = checked_size(tensor.dims) <= _MAX_INLINE_SIZE
            if uses_external_data(tensor):
                data = reader.read(tensor)
            elif small or tensor.data_type == onnx.TensorProto.STRING:
                continue
            elif tensor.HasField("raw_data"):
                data = tensor.raw_data
            else:
                data = onnx.numpy_helper.from_array(read_tensor(tensor, {})).raw_data
            for field in (*_DATA_FIELDS, "external_data", "data_location"):
                tensor.ClearField(field)
            if small:
                if len(data) > 16 * _MAX_INLINE_SIZE:  # no element is wider than 16 bytes
                    raise ValueError(f"its external data of {len(data)} bytes is too long for its shape")
                tensor.raw_data = data
                continue
        location = locations.setdefault((id(data), tensor.data_type, *tensor.dims), str(len(locations)))
        large[location] = data
        tensor.data_location = onnx.TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value=location)
    return StoredModel(model.SerializeToString(), large)


def _parse_model(source: ModelSource) -> onnx.ModelProto:
    """Always return a new proto, because `store_model` modifies it."""
    if isinstance(source, onnx.ModelProto):
        model = onnx.ModelProto()
        model.CopyFrom(source)
        return model
    if isinstance(source, bytes):
        with error_context("the bytes are truncated, or not an ONNX model"):
            return onnx.load_from_string(source)
    if isinstance(source, str | os.PathLike):
        with error_context(f"{os.fspath(source)} is truncated, or not an ONNX model"):
            return onnx.load(os.fspath(source), load_external_data=False)
    raise TypeError(f"the model must be a path, an onnx.ModelProto or its bytes, not {type(source).__name__}")


def _tensors(model: onnx.ModelProto) -> Iterator[onnx.TensorProto]:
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
        self._cache: dict[tuple[object, ...], bytes] = {}
        self._unread: dict[_FileKey, Budget] = {}
        self._overlap = Budget(SLACK_BYTES)

    def read(self, tensor: onnx.TensorProto) -> bytes:
        """Tensors with the same location, offset, type and shape share one bytes object."""
        with error_context("its external data cannot be read"):
            info = ExternalDataInfo(tensor)
            key = (info.location, info.offset, info.length, tensor.data_type, *tensor.dims)
            if key not in self._cache:
                file, size, data = self._from_folder(tensor) if self._files is None else _from_files(info, self._files)
                # Reading more bytes than a file has means that its tensors overlap.
                unread = self._unread.setdefault(file, Budget(size))
                if not (unread.spend(len(data)) or self._overlap.spend(len(data))):
                    raise ValueError(
                        f"tensors overlap in {info.location!r} by more than the limit of {SLACK_BYTES:,} bytes"
                    )
                self._cache[key] = data
        return self._cache[key]

    def _from_folder(self, tensor: onnx.TensorProto) -> tuple[_FileKey, int, bytes]:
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


def _from_files(info: ExternalDataInfo, files: Mapping[str, bytes]) -> tuple[_FileKey, int, bytes]:
    if info.location not in files:
        raise ValueError(f"external_data has no {info.location!r}")
    whole, start = files[info.location], info.offset or 0
    if not isinstance(whole, bytes):
        raise ValueError(f"external_data[{info.location!r}] must be bytes, not {type(whole).__name__}")
    return info.location, len(whole), whole[start : None if info.length is None else start + info.length]
