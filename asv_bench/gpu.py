"""Print how hotgather compares with each library's own way on a CUDA GPU, as Markdown tables."""

import argparse

from compare import print_table
from harness.duels import duels
from harness.jobs import encode, take
from harness.race import Settings, race

KINDS = ("cuda", "jitted", "cupy", "opencl")
JOBS = (
    encode("tokens", (8, 1024), 32000, index_dtype="int32"),
    encode("digits", (20_000_000,), 10, index_dtype="int32"),
    encode("masks", (32, 512, 512), 21, axis=1, index_dtype="uint8"),
    encode("labels-tiny", (32,), 10, index_dtype="int32"),
    take("embedding", (50257, 768), (64, 1024), index_dtype="int32"),
    take("look-up", (5000,), (40_000_000,), index_dtype="int32"),
    take("rows-tiny", (100, 8), (16,), index_dtype="int32"),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", choices=KINDS, help="the libraries to race (default: all)")
    parser.add_argument("--seconds", type=float, default=Settings.seconds, help="the time spent on each figure")
    arguments = parser.parse_args()
    for kind in arguments.kinds or KINDS:
        rows = race(duels(kind, *JOBS), Settings(arguments.seconds, on_gpu=True), ["default"])
        if rows:
            print_table(kind, rows, ["default"])


if __name__ == "__main__":
    main()
