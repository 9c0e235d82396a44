"""The command that writes an ONNX model as a Python module."""

import argparse
import sys
from pathlib import Path

from hotgather.onnx._api import to_python
from hotgather.onnx._files import write_module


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
            write_module(arguments.model, arguments.output)
    except (OSError, ValueError, NotImplementedError, MemoryError) as error:
        parser.exit(1, f"{parser.prog}: error: {error}\n")


if __name__ == "__main__":
    main()
