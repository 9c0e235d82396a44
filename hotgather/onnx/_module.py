"""A program as the source of a module. Its three forms differ only in where the large weights come from."""

import inspect
import itertools
import json
import linecache
import weakref
from base64 import encodebytes
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any

import ml_dtypes
import numpy as np

from hotgather._rules.types import Array
from hotgather.onnx import _helpers
from hotgather.onnx._limits import SIZE_NAME
from hotgather.onnx._program import SMALL, Port, Program
from hotgather.onnx._text import (
    INDENT,
    docstring,
    dtype_name,
    is_numpys,
    listing,
    literal,
    names_in,
    python_values,
    statement,
)

# Every release starts its modules with this, and the command knows its own files by it.
SUMMARY = "An ONNX graph as plain Python, written by hotgather.onnx."

_HELPERS = dict(inspect.getmembers(_helpers, inspect.isfunction))
# A module imports the names that it uses, in these groups.
_IMPORTS = (
    {
        "json": "import json",
        "b64decode": "from base64 import b64decode",
        "Path": "from pathlib import Path",
        "Any": "from typing import Any",
    },
    {"ml_dtypes": "import ml_dtypes", "np": "import numpy as np", "NDArray": "from numpy.typing import NDArray"},
    # Linters put hotgather in the group above or in its own, depending on the project.
    {"hg": "# isort: split\nimport hotgather as hg"},
)
_SERIAL = itertools.count()
RESERVED = {"forward", "complex", "float", "tuple", *(name for group in _IMPORTS for name in group)}


def _executed(source: str, file: str, variables: Mapping[str, Any]) -> dict[str, Any]:
    """The one place where generated source runs, so that folding, `load` and a written module cannot disagree."""
    namespace = {**vars(_helpers), "__name__": "model", "ml_dtypes": ml_dtypes, **variables}
    exec(compile(source, file, "exec"), namespace)
    return namespace


def evaluate(code: str, variables: Mapping[str, Any]) -> Any:
    """The value that an expression has in a generated module."""
    return _executed(f"_result = {code}", "<ONNX node>", variables)["_result"]


def compiled(program: Program, helpers: Mapping[str, Any] = _HELPERS) -> Callable[..., Any]:
    """The module's `forward`, with the constants and helpers handed over in memory."""
    source, file = "\n".join(_forward(program)) + "\n", f"<ONNX model {next(_SERIAL)}>"
    # A function that stayed in its own globals would keep the weights until the next garbage collection.
    forward: Callable[..., Any] = _executed(source, file, {**helpers, **program.constants}).pop("forward")
    # A traceback then shows the line of the node that failed.
    linecache.cache[file] = len(source), None, source.splitlines(keepends=True), file
    weakref.finalize(forward, linecache.cache.pop, file, None)
    return forward


def self_contained(program: Program) -> str:
    """The module, with the weights in base64 at its end."""
    blocks = []
    for variable, array in _weights(program).items():
        stored, decoding = _stored(array)
        little = stored.astype(stored.dtype.newbyteorder("<"), copy=False)
        loading = f"np.frombuffer(b64decode(_data), {literal(little.dtype.str)})"
        blocks += [
            f'_data = """\n{encodebytes(little.tobytes()).decode()}"""',
            statement(f"{variable} = {loading}.reshape({literal(stored.shape)})"),
            *decoding(variable),
        ]
    return _source(program, "\n".join([*blocks, "del _data"]) if blocks else "")


def with_archive(program: Program) -> tuple[str, dict[str, Any]]:
    """The module, and the arrays that it reads from the .npz file of the same name."""
    arrays, loads, decodings = {}, [], []
    for variable, array in _weights(program).items():
        arrays[variable], decoding = _stored(array)
        loads.append(f"{INDENT}{variable} = _archive[{literal(variable)}]")
        decodings += decoding(variable)
    opening = 'with np.load(Path(__file__).with_suffix(".npz"), allow_pickle=False) as _archive:'
    return _source(program, "\n".join([opening, *loads, *decodings]) if arrays else ""), arrays


def _literal_values(array: Array) -> Any:
    return python_values(array) if array.size <= SMALL else None


def _weights(program: Program) -> dict[str, Array]:
    """The constants that are not written as literals."""
    return {variable: array for variable, array in program.constants.items() if _literal_values(array) is None}


def _stored(array: Array) -> tuple[Array, Callable[[str], list[str]]]:
    """The array in a dtype that needs no pickle, and the statements that turn a variable of that back."""
    if array.dtype.hasobject:
        stored = np.frombuffer(json.dumps(array.ravel().tolist()).encode(), np.uint8)
        codes = ["np.array(json.loads({}.tobytes()), np.object_)", f"{{}}.reshape({literal(array.shape)})"]
    elif not is_numpys(array.dtype):
        stored, codes = array.view(f"u{array.itemsize}"), [f"{{}}.view({dtype_name(array.dtype)})"]
    else:
        stored, codes = array, []
    return stored, lambda variable: [statement(f"{variable} = {code.format(variable)}") for code in codes]


def _source(program: Program, weights: str) -> str:
    literals = "\n".join(
        statement(f"{variable} = np.array({literal(values)}, {dtype_name(array.dtype)})")
        for variable, array in program.constants.items()
        if (values := _literal_values(array)) is not None
    )
    forward = "\n".join(_forward(program))
    used = names_in(literals) | names_in(forward) | names_in(weights)
    for name in used & _HELPERS.keys():
        used |= _needs(name)
    helpers = [inspect.getsource(helper).rstrip() for name, helper in _HELPERS.items() if name in used]

    doc = docstring([SUMMARY, "", *program.doc.splitlines()]) if program.doc.strip() else f'"""{SUMMARY}"""'
    imports = ("\n".join(line for name, line in group.items() if name in used) for group in _IMPORTS)
    head = "\n\n".join(filter(None, [doc, *imports, literals]))
    return "\n\n\n".join(filter(None, [head, forward, *helpers, weights])) + "\n"


@cache
def _needs(helper: str) -> set[str]:
    """The names that a helper uses, itself or through other helpers."""
    names = names_in(inspect.getsource(_HELPERS[helper]))
    return names.union(*map(_needs, names & _HELPERS.keys()))


def _forward(program: Program) -> Iterator[str]:
    yield _signature(program)
    lines = ["Run the graph."]
    for title, ports in (("Args:", program.inputs), ("Returns:", program.outputs)):
        lines += ["", title, *map(_described, ports)] if ports else []
    yield docstring(lines, INDENT)

    for (name, dtype, shape), value, _, default in program.inputs:
        check = f"_checked({value}, {literal(name)}, {dtype_name(dtype)}, {literal(shape)})"
        if default is not None:
            yield f"{INDENT}if {value} is None:\n{INDENT * 2}{value} = {default}"
        yield statement(f"{value} = {check}", INDENT)

    results, steps = _results(program.outputs), dict(program.steps)
    if results == list(steps)[-1:]:
        results = [steps.popitem()[1]]
    spent = _last_uses(steps, results)
    for variable, code in steps.items():
        yield statement(f"{variable} = {code}", INDENT)
        if spent[variable]:
            yield listing("del", spent[variable], INDENT)
    yield listing("return", results, INDENT)


def _last_uses(steps: dict[str, str], results: list[str]) -> dict[str, list[str]]:
    """For each step, the earlier steps that nothing needs after it."""
    needed, spent = set[str]().union(*map(names_in, results)), {}
    for variable, code in reversed(steps.items()):
        spent[variable] = sorted(name for name in names_in(code) if name in steps and name not in needed)
        needed.update(spent[variable])
    return spent


def _signature(program: Program) -> str:
    parameters = [f"{INDENT}{port.value}: Any{' = None' * (port.default is not None)}," for port in program.inputs]
    results = [_annotation(port) for port in program.outputs]
    result = results[0] if len(results) == 1 else f"tuple[{', '.join(results)}]"
    return "\n".join(["def forward(", *parameters, statement(f") -> {result}:")])


def _annotation(port: Port) -> str:
    _, dtype, shape = port.info
    if shape is None:
        return "Any"
    return f"NDArray[{dtype_name(dtype)}]" if shape else "str" if dtype.hasobject else dtype_name(dtype)


def _described(port: Port) -> str:
    name, dtype, shape = port.info
    label = name if name.lower() == f"{port.value}".lower() else f"{port.value} ({name!r})"
    form = "of any shape" if shape is None else f"of shape {str(shape)[:SIZE_NAME]}" if shape else "scalar"
    optional = ", optional" * (port.default is not None)
    return f"{INDENT}{label}: {'string' if dtype.hasobject else dtype} {form}{optional}. {port.doc}"


def _results(outputs: list[Port]) -> list[str]:
    """Each output as a scalar, or as a C-contiguous array that shares memory with no feed, weight or other output."""
    results, claimed = [], set()
    for value in (port.value for port in outputs):
        shared = value.shape != () and (value.owner is None or value.owner in claimed)
        claimed.add(value.owner)
        results.append(f"{value}{'.copy()' * shared}{'[()]' * (not value.shape)}")
    return results
