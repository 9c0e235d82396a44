"""Python source text. Whatever comes from a model passes through here, so that it cannot become code."""

import ast
import keyword
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np

from hotgather._rules.types import Array, DType, number_kind

WIDTH = 88
INDENT = "    "
_NAME_LENGTH = 28
# Code up to the next space that is outside a string.
_WORD = re.compile(r'(?:"(?:\\.|[^"\\])*"|[^ "])+ *')


class Names:
    """Hands out distinct identifiers that resemble a model's names. None starts with "_", as the helpers do."""

    def __init__(self, reserved: Iterable[str], parameters: Iterable[str]) -> None:
        self._taken = {*reserved, *keyword.kwlist, "l", "I", "O"}  # linters refuse the last three
        self._counts: dict[str, int] = {}
        # Inputs whose names are already valid are reserved first, so that no renamed input takes one of them.
        self._exact = {name for name in parameters if _identifier(name) == name} - self._taken
        self._taken |= self._exact

    def parameter(self, name: str) -> str:
        """The name itself wherever Python allows, since callers pass it by keyword."""
        return name if name in self._exact else self._unique(_identifier(name))

    def local(self, name: str) -> str:
        return self._unique(_identifier(name, _NAME_LENGTH).lower())

    def constant(self, name: str) -> str:
        return self._unique(_identifier(name, _NAME_LENGTH).upper())

    def _unique(self, stem: str) -> str:
        name = stem
        while name in self._taken:
            self._counts[stem] = self._counts.get(stem, 0) + 1
            name = f"{stem}_{self._counts[stem]}"
        self._taken.add(name)
        return name


def _identifier(name: str, length: int = 2 * _NAME_LENGTH) -> str:
    """The end of a long name is kept, since exporters put a path first."""
    plain = unicodedata.normalize("NFKD", name[-10 * length :]).encode("ascii", "ignore").decode()
    stem = re.sub(r"\W+", "_", plain)[-length:].lstrip("_")
    return stem if stem[:1].isalpha() else f"v{stem}"


def _wrap(parts: Iterable[str], width: int) -> list[str]:
    """Join the parts into lines of at most `width` characters."""
    lines = [""]
    for part in parts:
        if lines[-1] and len(lines[-1] + part) > width:
            lines.append("")
        lines[-1] += part
    return lines


def _escape(text: str) -> list[str]:
    """Text as it is written between double quotes, in pieces that fit a line. No escape is cut in two."""
    return _wrap((letter.encode("unicode_escape").decode().replace('"', r"\"") for letter in text), 64)


def literal(value: object) -> str:
    """The source of None, a string, a number, or nested lists and tuples of those."""
    if isinstance(value, str):
        pieces = [f'"{piece}"' for piece in _escape(value)]
        return pieces[0] if len(pieces) == 1 else f"({' '.join(pieces)})"
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, tuple):
        return f"({literal(value[0])},)" if len(value) == 1 else f"({', '.join(map(literal, value))})"
    if isinstance(value, float):
        return re.sub("inf|nan", r"np.\g<0>", repr(value))
    if isinstance(value, complex):
        return f"complex({literal(value.real)}, {literal(value.imag)})"
    if value is None or isinstance(value, int):
        return repr(value)
    raise TypeError(f"a {type(value).__name__} has no literal")


def python_values(array: Array) -> Any:
    """Nested lists of short Python values that give the array back bit for bit, or None if there are none."""
    if array.size == 0:  # lists would lose the later axes, and the first may be long
        return None
    if array.dtype.hasobject:
        return array.tolist()
    numbers = array
    if (kind := number_kind(array.dtype)) in ("float", "complex"):
        # NumPy prints the fewest digits that tell a number apart in its own dtype. Like a literal, that loses the sign
        # and payload of a NaN.
        parse = float if kind == "float" else complex
        numbers = np.array([parse(str(number)) for number in array.flat]).reshape(array.shape)
    values = numbers.tolist()
    return values if np.array(values, array.dtype).tobytes() == array.tobytes() else None


def is_numpy_dtype(dtype: DType) -> bool:
    """Whether NumPy itself has the dtype. ONNX's others, such as bfloat16, come from ml_dtypes."""
    return dtype.type.__module__ == "numpy"


def dtype_name(dtype: DType) -> str:
    module = "np" if is_numpy_dtype(dtype) else "ml_dtypes"
    return f"{module}.{dtype.name}_" if dtype.kind in "bO" else f"{module}.{dtype.name}"


def names_in(code: str) -> set[str]:
    return {node.id for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)}


def docstring(lines: Iterable[str], indent: str = "") -> str:
    """Format a multi-line docstring. Each line is escaped and wrapped, and keeps its indentation."""
    wrapped = []
    for line in lines:
        margin = indent + INDENT if line.startswith(INDENT) else indent
        words = (piece for word in line.split() for piece in _escape(f"{word} "))
        wrapped += [(margin + part).rstrip() for part in _wrap(words, WIDTH - len(margin))]
    text = "\n".join(wrapped).strip().replace(">>>", ">> >")  # or doctest would run what follows
    return f'{indent}"""{text}\n{indent}"""'


def statement(code: str, indent: str = "") -> str:
    """Wrap a long statement after its first bracket. It may break at any later space, so those must be in brackets."""
    if len(indent + code) <= WIDTH or not (bracket := re.search(r"[(\[]", code)):
        return indent + code
    inner = indent + INDENT
    lines = _wrap(_WORD.findall(code, bracket.end()), WIDTH - len(inner))
    return "\n".join([indent + code[: bracket.end()], *(inner + line.rstrip() for line in lines)])


def list_statement(command: str, items: list[str], indent: str) -> str:
    """Format a `return` or `del` statement, in parentheses if it needs wrapping."""
    code = ", ".join(items)
    bare = len(f"{indent}{command} {code}") <= WIDTH or len(items) == 1
    return statement(f"{command} {code}" if bare else f"{command} ({code})", indent)
