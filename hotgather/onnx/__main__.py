"""The command that writes an ONNX model as a Python module."""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from hotgather.onnx._api import to_python
from hotgather.onnx._module import with_archive
from hotgather.onnx._storage import store
from hotgather.onnx._translate import translate


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m hotgather.onnx", description="Write an ONNX indexing graph as a Python module."
    )
    parser.add_argument("model", type=Path, help="the ONNX file")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        help="the module to write, with large weights in a .npz beside it (default: print it, weights included)",
    )
    arguments = parser.parse_args()
    try:
        if arguments.output is None:
            sys.stdout.write(to_python(arguments.model))
        else:
            _write(arguments.model, arguments.output)
    except (OSError, ValueError, NotImplementedError, MemoryError) as error:
        parser.exit(1, f"{parser.prog}: error: {error}\n")


def _write(model: Path, module: Path) -> None:
    archive = module.with_suffix(".npz")
    if module == archive:
        raise ValueError(f"cannot write {module}: .npz is the suffix of the weights, and a module's is .py")
    if not module.parent.is_dir():
        raise ValueError(f"cannot write {module}: there is no folder {module.parent}")
    for target in (module, archive):
        if target.exists() and (not target.is_file() or target.samefile(model)):
            raise ValueError(f"cannot write {target}: it is {'the model' if target.is_file() else 'not a plain file'}")

    source, weights = with_archive(translate(store(model, None)))
    # Neither file takes its place until both are complete.
    with TemporaryDirectory(dir=module.parent) as folder:
        Path(folder, module.name).write_text(source, encoding="ascii")
        if weights:
            np.savez(Path(folder, archive.name), **weights)
            Path(folder, archive.name).replace(archive)
        Path(folder, module.name).replace(module)


if __name__ == "__main__":
    main()
