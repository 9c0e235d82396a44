"""Strings as sequences of character codes, for an alphabet."""

import numpy as np

from hotgather._rules.labels.alphabets import Alphabet
from hotgather._rules.labels.forms import Labels, Part, RowOffsets, offsets_from_counts
from hotgather._rules.labels.keys import is_missing
from hotgather._rules.memory import fits_in_memory, too_large_error
from hotgather._rules.types import Array, Shape


def as_character_codes(
    labels: Labels, alphabet: Alphabet, length: int | str | None, multi: bool, is_column: bool
) -> tuple[Labels, Array | None]:
    """Convert strings to labels whose one part is an array of character codes. Also return a mask of any padding.

    To `multi_hot`, each string of a table's column is one row's labels, even if all have a single character.
    """
    strings_are_rows = multi and is_column and labels.rows is None and len(labels.shape) == 1
    values = None
    if len(labels.parts) == 1 and labels.parts[0].nulls is None and labels.rows is None:
        values = labels.parts[0].values
    # Bytes are compared with text as UTF-8. For an ASCII alphabet, that is the same as comparing each byte.
    as_bytes = alphabet._is_bytes or "".join([*alphabet._columns, alphabet.unknown]).isascii()
    if isinstance(values, np.ndarray) and not strings_are_rows and (values.dtype.kind != "S" or as_bytes):
        codes = _view_as_codes(labels.reshape_flat(values), length)
        if codes is not None:
            if length is None or length in ("longest", *codes.shape[-1:]):
                return Labels(codes.shape, [Part(codes)]), None
            if codes.ndim:
                counts = np.full(codes.shape[:-1], codes.shape[-1]).ravel()
                return _pad(codes.shape[:-1], codes.ravel(), counts, None, length)

    strings, nulls = labels.tolist(), None
    if not all(issubclass(kind, str | bytes | bytearray) for kind in set(map(type, strings))):
        nulls = np.fromiter(map(is_missing, strings), bool, len(strings))
        strings = ["" if null else _as_string(string) for string, null in zip(strings, nulls, strict=True)]
    if set(map(type, strings)) - {str}:
        encoding = "latin-1" if as_bytes else "utf-8"
        strings = [text if isinstance(text, str) else text.decode(encoding, "replace") for text in strings]
    codes, counts = _code_points("".join(strings)), np.fromiter(map(len, strings), np.int64, len(strings))
    longest = counts.max(initial=0)
    shortest = (counts if nulls is None else counts[~nulls]).min(initial=2**62)

    if length is not None:
        return _pad(labels.shape, codes, counts, nulls, length)
    is_one_string = labels.shape == () and nulls is None
    if labels.rows is not None and longest > 1:
        raise TypeError(
            "each item lists strings of several characters, but the classes are an alphabet: list the classes"
        )
    are_characters = longest == 1 or (longest == 0 and (shortest != 0 or nulls is not None or labels.rows))
    if are_characters and not is_one_string and not strings_are_rows:  # then the strings add no axis
        singles = np.zeros(len(counts), codes.dtype)
        singles[counts == 1] = codes
        shape = labels.shape if labels.rows is None else (-1,)
        part = Part(singles.reshape(shape), None if counts.all() else (counts == 0).reshape(shape))
        return Labels(labels.shape, [part], labels.rows), None
    if multi and not is_one_string:
        return Labels(labels.shape, [Part(codes)], RowOffsets(offsets_from_counts(counts), nulls)), None
    if shortest < longest:
        raise ValueError(
            "the classes are an alphabet, so each string is a sequence, and these are ragged: their lengths run from "
            f'{shortest} to {longest}. Pass length="longest" to pad them; or, if a string is one label, list the '
            "classes"
        )
    return _pad(labels.shape, codes, counts, nulls, "longest")


def _view_as_codes(array: Array, length: int | str | None) -> Array | None:
    """View an array as character codes, or return None unless every string fills the dtype's width."""
    if array.dtype.kind in "iu":
        return array
    if array.dtype.kind not in "SU" or not array.itemsize:
        return None
    code = np.dtype("u1" if array.dtype.kind == "S" else array.dtype.byteorder + "u4")
    codes = array[..., np.newaxis].view(code)
    if not codes[..., -1].all():  # NumPy pads short strings with zeros
        return None
    return codes[..., 0] if codes.shape[-1] == 1 and length is None else codes


def _as_string(string: object) -> str | bytes | bytearray:
    if not isinstance(string, str | bytes | bytearray):
        raise TypeError(
            f"the classes are an alphabet, but a label is the {type(string).__name__} {string!r:.40}: pass "
            "`str(...)` of a sequence, or a NumPy array of character codes"
        )
    return string


def _code_points(text: str) -> Array:
    if text.isascii():
        return np.frombuffer(text.encode(), np.uint8)
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


def _pad(
    shape: Shape, codes: Array, counts: Array, nulls: Array | None, length: int | str
) -> tuple[Labels, Array | None]:
    """Pad every sequence to one length. A missing sequence becomes a missing label at each position."""
    longest = int(counts.max(initial=0))
    width = longest if isinstance(length, str) else length  # the only string is "longest"
    if longest > width:
        position = tuple(map(int, np.unravel_index(int((counts > width).argmax()), shape)))
        where = f" at position {position}" if position else ""
        raise ValueError(f"the sequence{where} has {counts[counts > width][0]} characters, more than length={width}")
    shape = (*shape, width)
    if (counts == width).all():
        return Labels(shape, [Part(codes.reshape(shape))]), None
    nbytes = len(counts) * width * codes.itemsize
    if not fits_in_memory(nbytes):
        raise too_large_error(shape, nbytes, f"Each sequence is padded to {width:,} characters.")
    padding = np.arange(width) >= counts[:, np.newaxis]
    filled = np.zeros(padding.shape, codes.dtype)
    filled[~padding] = codes
    if nulls is None:
        return Labels(shape, [Part(filled.reshape(shape))]), padding.reshape(shape)
    is_null = nulls.repeat(width).reshape(shape)
    return Labels(shape, [Part(filled.reshape(shape), is_null)]), padding.reshape(shape) & ~is_null
