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
from hotgather.onnx._limits import MAX_SIZE_NAME_LENGTH
from hotgather.onnx._program import SMALL_SIZE, Port, Program
from hotgather.onnx._text import (
    INDENT,
    docstring,
    dtype_name,
    is_numpy_dtype,
    list_statement,
    literal,
    names_in,
    python_values,
    statement,
)

# Every release must start its modules with this line, because the command recognises its own files by it.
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


def _execute(source: str, file: str, variables: Mapping[str, object]) -> dict[str, Any]:
    """All generated source runs here, so that constant folding, `load` and a written module cannot disagree."""
    namespace = {**vars(_helpers), "__name__": "model", "ml_dtypes": ml_dtypes, **variables}
    exec(compile(source, file, "exec"), namespace)
    return namespace


def evaluate(code: str, variables: Mapping[str, object]) -> object:
    """The value that an expression has in a generated module."""
    return _execute(f"_result = {code}", "<ONNX node>", variables)["_result"]


def compile_forward(program: Program, helpers: Mapping[str, object] = _HELPERS) -> Callable[..., Any]:
    """Return the module's `forward`. The constants and helpers are passed in memory, not as source."""
    source = "\n".join(_forward_lines(program)) + "\n"
    file = f"<ONNX model {next(_SERIAL)}>"
    # Popping it avoids a reference cycle through its globals, which would keep the weights until a garbage collection.
    forward: Callable[..., Any] = _execute(source, file, {**helpers, **program.constants}).pop("forward")
    # Register the source, so that a traceback shows the line of the node that failed.
    linecache.cache[file] = len(source), None, source.splitlines(keepends=True), file
    weakref.finalize(forward, linecache.cache.pop, file, None)
    return forward


def source_with_weights(program: Program) -> str:
    """The module, with the weights in base64 at its end."""
    blocks = []
    for variable, array in _weights(program).items():
        stored, decoding = _serialize(variable, array)
        little_endian = stored.astype(stored.dtype.newbyteorder("<"), copy=False)
        loading = f"np.frombuffer(b64decode(_data), {literal(little_endian.dtype.str)})"
        blocks += [
            f'_data = """\n{encodebytes(little_endian.tobytes()).decode()}"""',
            statement(f"{variable} = {loading}.reshape({literal(stored.shape)})"),
            *decoding,
        ]
    return _source(program, "\n".join([*blocks, "del _data"]) if blocks else "")


def source_and_archive(program: Program) -> tuple[str, dict[str, Array]]:
    """The module, and the arrays that it reads from the .npz file of the same name."""
    arrays, loads, decodings = {}, [], []
    for variable, array in _weights(program).items():
        arrays[variable], decoding = _serialize(variable, array)
        loads.append(f"{INDENT}{variable} = _archive[{literal(variable)}]")
        decodings += decoding
    opening = 'with np.load(Path(__file__).with_suffix(".npz"), allow_pickle=False) as _archive:'
    return _source(program, "\n".join([opening, *loads, *decodings]) if arrays else ""), arrays


def _literal_values(array: Array) -> object:
    return python_values(array) if array.size <= SMALL_SIZE else None


def _weights(program: Program) -> dict[str, Array]:
    """The constants that are not written as literals."""
    return {variable: array for variable, array in program.constants.items() if _literal_values(array) is None}


def _serialize(variable: str, array: Array) -> tuple[Array, list[str]]:
    """Return the array in a dtype that needs no pickle, and the statements that restore the original from it."""
    if array.dtype.hasobject:
        stored = np.frombuffer(json.dumps(array.ravel().tolist()).encode(), np.uint8)
        parse = statement(f"{variable} = np.array(json.loads({variable}.tobytes()), np.object_)")
        return stored, [parse, statement(f"{variable} = {variable}.reshape({literal(array.shape)})")]
    if not is_numpy_dtype(array.dtype):
        return array.view(f"u{array.itemsize}"), [statement(f"{variable} = {variable}.view({dtype_name(array.dtype)})")]
    return array, []


def _source(program: Program, weights: str) -> str:
    literals = "\n".join(
        statement(f"{variable} = np.array({literal(values)}, {dtype_name(array.dtype)})")
        for variable, array in program.constants.items()
        if (values := _literal_values(array)) is not None
    )
    forward = "\n".join(_forward_lines(program))
    used = names_in(literals) | names_in(forward) | names_in(weights)
    for name in used & _HELPERS.keys():
        used |= _names_used_by(name)
    helpers = [inspect.getsource(helper).rstrip() for name, helper in _HELPERS.items() if name in used]

    doc = docstring([SUMMARY, "", *program.doc.splitlines()]) if program.doc.strip() else f'"""{SUMMARY}"""'
    imports = ("\n".join(line for name, line in group.items() if name in used) for group in _IMPORTS)
    head = "\n\n".join(filter(None, [doc, *imports, literals]))
    return "\n\n\n".join(filter(None, [head, forward, *helpers, weights])) + "\n"


@cache
def _names_used_by(helper: str) -> set[str]:
    """The names that a helper uses, itself or through other helpers."""
    names = names_in(inspect.getsource(_HELPERS[helper]))
    return names.union(*map(_names_used_by, names & _HELPERS.keys()))


def _forward_lines(program: Program) -> Iterator[str]:
    yield _signature(program)
    lines = ["Run the graph."]
    for title, ports in (("Args:", program.inputs), ("Returns:", program.outputs)):
        if ports:
            lines += ["", title, *map(_describe, ports)]
    yield docstring(lines, INDENT)

    for (name, dtype, shape), value, _, default in program.inputs:
        check = f"_checked({value}, {literal(name)}, {dtype_name(dtype)}, {literal(shape)})"
        if default is not None:
            yield f"{INDENT}if {value} is None:\n{INDENT * 2}{value} = {default}"
        yield statement(f"{value} = {check}", INDENT)

    results, steps = _output_expressions(program.outputs), dict(program.steps)
    if steps and results == [next(reversed(steps))]:  # the last step is the only output, so return it directly
        results = [steps.popitem()[1]]
    last_used = _last_uses(steps, results)
    for variable, code in steps.items():
        yield statement(f"{variable} = {code}", INDENT)
        if last_used[variable]:
            yield list_statement("del", last_used[variable], INDENT)
    yield list_statement("return", results, INDENT)


def _last_uses(steps: dict[str, str], results: list[str]) -> dict[str, list[str]]:
    """For each step, the earlier steps that nothing needs after it."""
    needed = {name for result in results for name in names_in(result)}
    last_used = {}
    for variable, code in reversed(steps.items()):
        last_used[variable] = sorted(name for name in names_in(code) if name in steps and name not in needed)
        needed.update(last_used[variable])
    return last_used


def _signature(program: Program) -> str:
    parameters = [f"{INDENT}{port.value}: Any{'' if port.default is None else ' = None'}," for port in program.inputs]
    results = [_annotation(port) for port in program.outputs]
    result = results[0] if len(results) == 1 else f"tuple[{', '.join(results)}]"
    return "\n".join(["def forward(", *parameters, statement(f") -> {result}:")])


def _annotation(port: Port) -> str:
    _, dtype, shape = port.info
    if shape is None:
        return "Any"
    if shape:
        return f"NDArray[{dtype_name(dtype)}]"
    return "str" if dtype.hasobject else dtype_name(dtype)


def _describe(port: Port) -> str:
    name, dtype, shape = port.info
    label = name if name.lower() == f"{port.value}".lower() else f"{port.value} ({name!r})"
    if shape is None:
        form = "of any shape"
    elif shape:
        form = f"of shape {str(shape)[:MAX_SIZE_NAME_LENGTH]}"
    else:
        form = "scalar"
    optional = "" if port.default is None else ", optional"
    return f"{INDENT}{label}: {'string' if dtype.hasobject else dtype} {form}{optional}. {port.doc}"


def _output_expressions(outputs: list[Port]) -> list[str]:
    """Each output as a scalar, or as a C-contiguous array that shares memory with no feed, weight or other output."""
    results, returned_owners = [], set()
    for value in (port.value for port in outputs):
        needs_copy = value.shape != () and (value.owner is None or value.owner in returned_owners)
        returned_owners.add(value.owner)
        code = f"{value}.copy()" if needs_copy else f"{value}"
        results.append(code if value.shape else f"{code}[()]")
    return results
