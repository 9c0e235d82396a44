"""Python source text. Whatever comes from a model passes through here, so that it cannot become code."""

import ast
import keyword
import re
import textwrap
import unicodedata
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from hotgather._dtypes import number_kind
from hotgather._types import Array, DType

# Ruff's default. Longer lines break with trailing commas, which keeps them broken at any width.
WIDTH = 88
INDENT = "    "
_NAME_LENGTH = 28


class Names:
    """Hands out distinct identifiers that resemble a model's names. None starts with "_", as the helpers do."""

    def __init__(self, reserved: Iterable[str]) -> None:
        self._taken = {*reserved, *keyword.kwlist, "l", "I", "O"}  # linters refuse the last three
        self._counts: dict[str, int] = {}

    def parameter(self, name: str) -> str:
        """The name itself wherever Python allows, since callers pass it by keyword."""
        return self._distinct(_identifier(name))

    def local(self, name: str) -> str:
        return self._distinct(_identifier(name, _NAME_LENGTH).lower())

    def constant(self, name: str) -> str:
        return self._distinct(_identifier(name, _NAME_LENGTH).upper())

    def _distinct(self, stem: str) -> str:
        name = stem
        while name in self._taken:
            self._counts[stem] = self._counts.get(stem, 0) + 1
            name = f"{stem}_{self._counts[stem]}"
        self._taken.add(name)
        return name


def _identifier(name: str, length: int = 2 * _NAME_LENGTH) -> str:
    """The end of a long name is kept, since exporters put a path first."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    stem = re.sub(r"\W+", "_", plain)[-length:].lstrip("_")
    return stem if stem[:1].isalpha() else f"v{stem}"


def _escaped(text: str) -> str:
    return text.encode("unicode_escape").decode().replace('"', r"\"")


def literal(value: Any) -> str:
    """The source of None, a string, a number, or nested lists and tuples of those."""
    if isinstance(value, str):
        if value.count('"') > value.count("'"):  # ruff picks the quotes that need fewer escapes
            return "'" + value.encode("unicode_escape").decode().replace("'", r"\'") + "'"
        return f'"{_escaped(value)}"'
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, tuple):
        return f"({', '.join(map(literal, value))}{',' * (len(value) == 1)})"
    if isinstance(value, float):
        return re.sub("inf|nan", r"np.\g<0>", repr(value)).replace("e+", "e")
    if isinstance(value, complex):
        return f"complex({literal(value.real)}, {literal(value.imag)})"
    return repr(value)


def python_values(array: Array) -> Any:
    """Nested lists of short Python values that give the array back bit for bit, or None if there are none."""
    if array.dtype.hasobject:
        return array.tolist() if array.size else None
    if number_kind(array.dtype) == "float":
        # NumPy prints the fewest digits that tell a number apart in its own dtype.
        values = np.array([float(str(number)) for number in array.flat]).reshape(array.shape).tolist()
    else:
        values = array.tolist()
    rebuilt = np.array(eval(literal(values), {"np": np}), array.dtype)
    return values if rebuilt.shape == array.shape and rebuilt.tobytes() == array.tobytes() else None


def is_numpys(dtype: DType) -> bool:
    """Whether NumPy itself has the dtype. ONNX's others, such as bfloat16, come from ml_dtypes."""
    return dtype.type.__module__ == "numpy"


def dtype_name(dtype: DType) -> str:
    return f"{'np' if is_numpys(dtype) else 'ml_dtypes'}.{dtype.name}{'_' * (dtype.kind in 'bO')}"


def names_in(code: str) -> set[str]:
    return {node.id for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)}


def docstring(lines: Iterable[str], indent: str = "") -> str:
    """A docstring of several lines. Each is escaped and wrapped, and keeps its indentation."""
    wrapped = [part for line in lines for part in _wrapped_line(line, WIDTH - len(indent)) or [""]]
    return textwrap.indent('"""' + "\n".join(wrapped).rstrip() + '\n"""', indent)


def _wrapped_line(line: str, room: int) -> list[str]:
    margin = INDENT * line.startswith(INDENT)

    def cut(width: int) -> list[str]:
        parts = textwrap.wrap(line.strip(), width)
        return [margin * (1 + bool(number)) + _escaped(part.strip()) for number, part in enumerate(parts)]

    return _fitted(cut, room)


def _fitted(cut: Callable[[int], list[str]], room: int) -> list[str]:
    """The widest cut of a text that fits once it is escaped. Cutting it afterwards could split an escape."""
    return next((parts for parts in map(cut, range(room, 1, -1)) if all(len(part) <= room for part in parts)), cut(1))


def statement(start: str, code: str, indent: str = "", end: str = "") -> str:
    """`start`, an expression and `end`: on one line if that fits, else with a line for each item in its brackets."""
    line = f"{indent}{start}{code}{end}"
    if len(line) <= WIDTH:
        return line
    inner = indent + INDENT
    match ast.parse(code, mode="eval").body:
        case ast.Constant(value=str(text)):
            parts = _fitted(lambda n: [literal(text[at : at + n]) for at in range(0, len(text), n)], WIDTH - len(inner))
            return "\n".join([f"{indent}{start}(", *(inner + part for part in parts), f"{indent}){end}"])
        case ast.Call(func=function, args=positional, keywords=named) if positional or named:
            opening = code[: function.end_col_offset] + "("
            items = [("", item) for item in positional] + [(f"{item.arg}=", item.value) for item in named]
        case ast.List(elts=elements) | ast.Tuple(elts=elements):
            opening, items = code[0], [("", item) for item in elements]
        case _:
            return line
    lines = [statement(label, code[item.col_offset : item.end_col_offset], inner, ",") for label, item in items]
    return "\n".join([f"{indent}{start}{opening}", *lines, f"{indent}{code[-1]}{end}"])
