"""Call every asv benchmark once on every workload. `tools/benchmarks-once` runs this.

`asv run` starts a process for each measurement of each workload, so it imports the libraries and makes the inputs
again every time. Here asv's own runner still finds, sets up and calls the benchmarks, but each class has one process.
"""

import argparse
import itertools
import json
import multiprocessing
import sys
import time
from importlib import import_module
from pathlib import Path

from asv_runner.discovery import disc_benchmarks

SUITE = Path(__file__).resolve().parent.parent / "asv_bench"


def take_one_sample_only() -> None:
    """Turn off the repeats, which only make a timing more exact. This must run before the benchmarks are imported."""
    series, loop = import_module("harness.series"), import_module("harness.loop")
    series.SAMPLES = series.Costs.repeat = 1
    loop.Loop.samples = lambda self, budget: [self.sample()]


def call_each_workload(benchmarks: list) -> None:
    """Call the benchmarks of one class. Workloads are the outer loop, because the harness caches the latest inputs."""
    for number, workload in enumerate(itertools.product(*benchmarks[0].params)):
        for benchmark in benchmarks:
            try:
                assert "-" not in benchmark.name, "asv would read what follows the hyphen as a parameter"
                benchmark.set_param_idx(number)
                is_skipped = benchmark.do_setup()
                assert not is_skipped, "it was skipped, though every library should be installed"
                json.dumps(benchmark.do_run())  # asv stores the result as JSON.
                benchmark.do_teardown()
            except Exception as error:
                error.add_note(f"in the benchmark {benchmark.name!r}, on the workload {', '.join(workload)}")
                raise


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", nargs="?", default="", help="run only the benchmarks whose names contain this")
    text = parser.parse_args().text
    sys.path.insert(0, str(SUITE))
    take_one_sample_only()

    chosen = [benchmark for benchmark in disc_benchmarks(str(SUITE / "benchmarks")) if text in benchmark.name]
    if not chosen:
        sys.exit(f"no benchmark has {text!r} in its name")
    for kind, benchmarks in itertools.groupby(chosen, lambda benchmark: type(benchmark.func.__self__)):
        start = time.monotonic()
        # Some classes change global settings, such as JAX's 64-bit mode, which must not reach the next class.
        process = multiprocessing.get_context("fork").Process(target=call_each_workload, args=[list(benchmarks)])
        process.start()
        process.join()
        if process.exitcode != 0:
            sys.exit(f"{kind.operation}: failed with the exit code {process.exitcode}")
        print(f"{kind.operation}: {len(kind.params)} workloads in {time.monotonic() - start:.1f} s", flush=True)


if __name__ == "__main__":
    main()
