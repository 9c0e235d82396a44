"""What is timed. A job describes one call, and builds fresh random inputs for it from a generator."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

Shape = tuple[int, ...]
ALPHABET = "ACGTNRYKMSWBDHVUXZEF"
NUMPY = ("numpy",)  # as a job's rivals


def laid_out(array: np.ndarray, layout: str) -> np.ndarray:
    """The array in "c" or "fortran" order, "sliced" from one twice as wide, or "broadcast" from its first row."""
    if array.ndim == 0 or layout == "c":
        return array
    if layout == "fortran":
        return np.asfortranarray(array)
    return np.repeat(array, 2, axis=-1)[..., ::2] if layout == "sliced" else np.broadcast_to(array[:1], array.shape)


@dataclass(frozen=True)
class Job:
    name: str
    op: str  # the public function; "fill" is `tensor(...).fill`
    shape: Shape  # of the indices, or of the result where there are none
    depth: int = 0
    data_shape: Shape = ()
    axis: int = -1
    batch_dims: int = 0
    dtype: str = "float32"
    index_dtype: str = "int64"
    on: float = 1
    off: float = 0
    mode: str = "raise"  # in any other mode, a tenth of the indices are out of range
    order: str = "random"  # or "sorted", or in runs of "repeated" or "consecutive" indices
    run: int = 16  # the length of those runs
    layout: str = "c"  # of the data, or of the labels
    out: bool = False
    letters: bool = False  # the labels are ASCII letters, for `classes`
    sparse: bool = False
    # How hotgather is called: "function", "encoder", "onnx", or on the arrays of the library so named.
    interface: str = "function"
    rivals: tuple[str, ...] = ()  # if given, the only peers that count
    kind: str = ""  # what the sweep drew it as

    @property
    def encodes(self) -> bool:
        return self.op in ("one_hot", "multi_hot")

    @property
    def is_elementwise(self) -> bool:
        return self.op in ("gather_elements", "take_along_axis")

    @property
    def cropped_shape(self) -> Shape:
        """Of the part of the data that is gathered from. Only `gather_elements` can leave some out."""
        if self.op != "gather_elements":
            return self.data_shape
        return (*self.shape[: self.axis], self.sizes, *self.shape[self.axis + 1 :])

    @property
    def is_foreign(self) -> bool:
        """Whether hotgather is given the arrays of another library."""
        return self.interface not in ("function", "encoder", "onnx")

    @property
    def class_axis(self) -> int:
        return self.axis % (len(self.shape) + (self.op != "multi_hot"))

    @property
    def encoded_shape(self) -> Shape:
        at = self.class_axis
        return (*self.shape[:at], self.depth, *self.shape[at + (self.op == "multi_hot") :])

    @property
    def result_shape(self) -> Shape:
        if self.encodes:
            return self.encoded_shape
        if self.op == "gather":
            return (*self.data_shape[: self.axis], *self.shape[self.batch_dims :], *self.data_shape[self.axis + 1 :])
        if self.op == "gather_nd":
            return self.shape[:-1] + self.data_shape[self.batch_dims + self.shape[-1] :]
        return self.shape

    @property
    def nbytes(self) -> int:
        """The size of the result; for `from_one_hot`, of the input."""
        shape = self.encoded_shape if self.op == "from_one_hot" else self.result_shape
        return math.prod(shape) * np.dtype(self.dtype).itemsize

    @property
    def sizes(self) -> Any:
        """The length of the axis that the indices select along; for `gather_nd`, one for each coordinate."""
        if self.op == "gather_nd":
            return np.array(self.data_shape[self.batch_dims :][: self.shape[-1]])
        return self.data_shape[self.axis] if self.data_shape else self.depth

    def via(self, interface: str) -> Job:
        """The job through another interface, where it races that library's own way."""
        rivals = {"encoder": (), "onnx": ("onnxruntime",)}.get(interface, (interface,))
        return replace(self, interface=interface, rivals=rivals)

    def data(self, rng: np.random.Generator) -> Any:
        """The table of a gather, else None."""
        if not self.data_shape:
            return None
        return laid_out(rng.integers(0, 250, self.data_shape, dtype=np.uint8).astype(self.dtype), self.layout)

    def inputs(self, rng: np.random.Generator) -> list[Any]:
        """Arguments to take turns with, so that no one of them stays in the cache or the branch predictor."""
        if self.op == "fill":
            return [self.shape]
        size = self.nbytes if self.op == "from_one_hot" else math.prod(self.shape) * 8
        return [self._input(rng) for _ in range(64 if size < 100_000 else 4 if size < 100_000_000 else 1)]

    def _input(self, rng: np.random.Generator) -> np.ndarray:
        indices = np.asarray(rng.integers(0, self.sizes, self.shape))
        flat = indices.reshape(-1, self.shape[-1] if self.op == "gather_nd" else 1)
        if self.order == "sorted":
            flat.sort(axis=0)
        elif self.order == "repeated":
            flat[:] = flat[np.arange(len(flat)) // self.run]
        elif self.order == "consecutive":
            runs, steps = np.divmod(np.arange(len(flat)), self.run)
            flat[:] = (flat[runs] + steps[:, None]) % self.sizes
        if self.mode != "raise":
            indices = np.where(rng.random(self.shape) < 0.1, self.sizes, indices)
        if self.op == "from_one_hot":
            encoded = np.zeros(self.encoded_shape, self.dtype)
            np.put_along_axis(encoded, np.expand_dims(indices, self.class_axis), 1, self.class_axis)
            return laid_out(encoded, self.layout)
        if self.letters:
            indices = np.frombuffer(ALPHABET.encode(), np.uint8)[indices]
        return laid_out(np.asarray(indices, self.index_dtype), self.layout if self.encodes else "c")


def encode(name: str, shape: Shape, depth: int, op: str = "one_hot", **options: Any) -> Job:
    return Job(name, op, shape, depth, **options)


def take(name: str, data_shape: Shape, shape: Shape, axis: int = 0, op: str = "gather", **options: Any) -> Job:
    return Job(name, op, shape, data_shape=data_shape, axis=axis, **options)


def through(interface: str, *jobs: Job) -> tuple[Job, ...]:
    """The jobs through an interface, whose name starts theirs."""
    return tuple(replace(job.via(interface), name=f"{interface}-{job.name}") for job in jobs)
