"""Benchmark a range of commits with asv, publish the site, and serve it on this machine."""

import argparse
import json
import subprocess
import sys
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

HERE = Path(__file__).resolve().parent
RESULTS, SITE = HERE / ".asv" / "results", HERE / ".asv" / "html"


def asv(*arguments: str) -> int:
    return subprocess.run([sys.executable, "-m", "asv", *arguments], cwd=HERE).returncode


def plot_the_best_times() -> None:
    """asv would plot the median, which doubles when another process has had a core in most rounds.

    The samples stay, and their spread still weighs each point. A ratio keeps its median, as noise moves it both ways.
    """
    for path in RESULTS.glob("*/*-*.json"):
        stored = json.loads(path.read_text())
        at = stored["result_columns"].index("samples")
        times = (row for name, row in stored["results"].items() if name.endswith(".time_call"))
        for row in (row for row in times if len(row) > at and row[at]):
            row[0] = [min(samples) if samples else value for value, samples in zip(row[0], row[at], strict=True)]
        path.write_text(json.dumps(stored))


def serve(port: int) -> None:
    """Unlike `asv preview`, this listens on the loopback address only."""
    with ThreadingHTTPServer(("127.0.0.1", port), partial(SimpleHTTPRequestHandler, directory=SITE)) as server:
        print(f"The dashboard is at http://127.0.0.1:{server.server_port}/ until you press Ctrl-C", flush=True)
        with suppress(KeyboardInterrupt):
            server.serve_forever()


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="Other options go to `asv run`, such as --bench=REGEX and --steps=N."
    )
    parser.add_argument("range", nargs="?", default="main~5..main", help="as for `git rev-list` (default: %(default)s)")
    parser.add_argument("--port", type=int, default=8080, help="default: %(default)s")
    parser.add_argument("--rounds", type=int, default=8, help="how often each commit has a turn (default: %(default)s)")
    parser.add_argument("--no-run", action="store_true", help="only publish the results so far")
    parser.add_argument("--no-serve", action="store_true", help="stop once the site is published")
    arguments, for_asv = parser.parse_known_args()

    if not (Path.home() / ".asv-machine.json").exists():
        asv("machine", "--yes")
    # The commits take turns, so a busy spell costs each a few samples, and not one commit all of them.
    rounds = ["--interleave-rounds", f"--attribute=rounds={arguments.rounds}", "--record-samples"]
    status = 0 if arguments.no_run else asv("run", arguments.range, "--show-stderr", *rounds, *for_asv)
    plot_the_best_times()
    # 2 means that some benchmark failed. The site then shows the others.
    if status not in (0, 2) or asv("publish"):
        return 1
    if not arguments.no_serve:
        serve(arguments.port)
    return status


if __name__ == "__main__":
    sys.exit(main())
