"""Encode a table that is ten times a cap on memory and write it to Parquet, with Polars and with a Dask cluster.

It fails if a process ever holds more than the cap. It runs on Linux.
"""

import argparse
import resource
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from harness.race import in_own_process

import hotgather as hg
from hotgather.sklearn import OneHotEncoder

ROWS_IN_A_FILE = 250_000
LABELS = ["colour", "size", "tags"]


def write_table(folder: Path, nbytes: int) -> tuple[int, int]:
    """Write files that take at least so many bytes in memory, and return their rows and bytes."""
    rng = np.random.default_rng(0)

    def column(*words: str) -> pl.Series:
        return pl.Series(words).gather(rng.integers(0, len(words), ROWS_IN_A_FILE))

    part = pl.DataFrame(
        {
            "colour": column(*(f"colour {number}" for number in range(20))),
            "size": column("small", "medium", "large"),
            "tags": column("new", "new|sale", "sale|rare", ""),
            "note": column(*(letter * 120 for letter in "abc")),
        }
    )
    part.write_parquet(folder / "0.parquet")
    count = -(-nbytes // int(part.estimated_size()))
    for number in range(1, count):
        (folder / f"{number}.parquet").hardlink_to(folder / "0.parquet")
    return count * ROWS_IN_A_FILE, count * int(part.estimated_size())


def encode(table: Any, call: str) -> Any:
    if call == "get_dummies":
        return hg.get_dummies(table, columns=LABELS, sep={"tags": "|"})
    return OneHotEncoder(sparse_output=False, dtype=np.uint8).fit_transform(table)


def peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def with_polars(source: Path, target: Path, call: str, cap: int) -> int:
    encode(pl.scan_parquet(source), call).sink_parquet(target / "all.parquet")
    return peak_bytes()


def with_dask(source: Path, target: Path, call: str, cap: int) -> int:
    import dask.dataframe as dd
    from distributed import Client, LocalCluster

    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(memory_limit=cap, **options) as cluster, Client(cluster) as client:
        workers = set(client.nthreads())
        encode(dd.read_parquet(source, filesystem="fsspec", blocksize=None), call).to_parquet(target, write_index=False)
        if set(client.nthreads()) != workers:
            sys.exit("a worker was restarted for its memory")
        return max(client.run(peak_bytes).values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cap", type=int, default=700, help="the most memory for each process, in MB")
    cap = parser.parse_args().cap * 10**6
    with tempfile.TemporaryDirectory() as source:
        rows, nbytes = write_table(Path(source), 10 * cap)
        print(f"{rows:,} rows, which take {nbytes / 1e6:,.0f} MB in memory")
        for engine in (with_polars, with_dask):
            for call in ("get_dummies", "OneHotEncoder"):
                with tempfile.TemporaryDirectory() as target:
                    start = time.perf_counter()
                    peak = in_own_process({}, engine, Path(source), Path(target), call, cap)
                    seconds = time.perf_counter() - start
                    written = pl.scan_parquet(target).select(pl.len()).collect().item()
                print(f"{call} {engine.__name__.replace('_', ' ')}: {seconds:.0f} s, at most {peak / 1e6:.0f} MB")
                if written != rows or peak > cap:
                    sys.exit(f"it wrote {written:,} rows, and the cap is {cap / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
