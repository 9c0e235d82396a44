"""Text labels as arrays: whole words, or the codes of single characters."""

from typing import Any

import numpy as np

from hotgather._rules.arrays import as_array, as_labels
from hotgather._rules.types import Array


def as_words(value: Any) -> Array:
    """Whole strings as labels. Lists stay objects, or NumPy would turn a None or a 1 into text."""
    labels = as_array(value, "indices")
    if labels.size and labels.dtype.kind not in "SUTO":
        raise TypeError(f"the classes are strings, but the labels have dtype {labels.dtype}")
    return labels if hasattr(value, "dtype") or labels.dtype.kind == "S" else np.array(value, dtype=object)


def character_codes(value: Any) -> Array:
    """The code of each character. A string adds an axis, except that one-character items of a list are labels."""
    if isinstance(value, bytes | bytearray):
        return np.frombuffer(value, np.uint8)
    if isinstance(value, str):
        if value.isascii():
            return np.frombuffer(value.encode(), np.uint8)
        return np.frombuffer(value.encode("utf-32-le", "surrogatepass"), "<u4")
    if isinstance(value, list | tuple) and value and all(isinstance(row, str | bytes) for row in value):
        return _joined_codes(list(value), (len(value),))

    labels = as_array(value, "indices")
    if labels.dtype.kind in "OT" or (labels.dtype.kind in "SU" and not isinstance(value, np.ndarray)):
        return _joined_codes(np.array(value, dtype=object).ravel().tolist(), labels.shape)
    if labels.dtype.kind not in "SU":
        if labels.size and labels.dtype.kind not in "iu":
            raise TypeError(f"the classes are characters, but the labels have dtype {labels.dtype}")
        return as_labels(value)
    code = np.dtype("u1" if labels.dtype.kind == "S" else labels.dtype.byteorder + "u4")
    if labels.itemsize == code.itemsize:
        return labels.view(code)
    codes = labels[..., np.newaxis].view(code)
    if codes.size and not codes[..., -1].all():  # NumPy pads short strings with zeros
        return _joined_codes(labels.ravel().tolist(), labels.shape)
    return codes


def _joined_codes(strings: list[Any], shape: tuple[int, ...]) -> Array:
    lengths = {len(string) if isinstance(string, str | bytes) else -1 for string in strings}
    if lengths & {-1, 0} and lengths != {0} and max(lengths) <= 1:
        # Single labels, some of them missing or empty: -1 is no character's code.
        codes = [ord(string) if isinstance(string, str | bytes) and string else -1 for string in strings]
        return np.array(codes, np.int32).reshape(shape)
    if -1 in lengths:
        raise TypeError("the classes are characters, but the labels mix strings with other objects")
    if len(lengths) > 1:
        raise ValueError(
            f"every class is one character, so each string is a sequence of labels, and these are ragged: their "
            f"lengths run from {min(lengths)} to {max(lengths)}. Pad them; or, if a longer string is one label, "
            "list it in classes"
        )
    length = max(lengths, default=1)
    text = "".join(string if isinstance(string, str) else string.decode("latin-1") for string in strings)
    return character_codes(text).reshape(shape if length == 1 else (*shape, length))
