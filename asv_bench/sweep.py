"""Race seeded random jobs, which nobody tuned for, and list the worst first."""

import argparse
import statistics
from collections.abc import Callable, Sequence

from harness import peers
from harness.columns import Column
from harness.draws import draw_jobs
from harness.draws.columns import draw_columns
from harness.jobs import Job
from harness.race import CLEAR_LEAD, Row, Settings, duration, race
from harness.rates import floor_loop

LARGE = 2**20  # the fallback is judged on results of at least this many bytes


def describe(job: Job | Column) -> str:
    if isinstance(job, Column):
        return f"#{job.name} " + " ".join(f"{key}={value}" for key, value in vars(job).items() if key != "name")
    usual = Job(job.name, job.op, job.shape)
    unusual = (f"{key}={value}" for key, value in vars(job).items() if value != getattr(usual, key) and key != "rivals")
    return f"#{job.name} {job.op} {job.shape} {' '.join(unusual)}"


def report(title: str, rows: Sequence[Row], ratio: Callable[[Row], float], shown: int) -> None:
    ranked = sorted(rows, key=ratio)
    if ranked:
        mean, losses = statistics.geometric_mean(map(ratio, rows)), sum(ratio(row) < 1 for row in rows)
        print(f"\n{title}: geometric mean {mean:.2f}x over {len(rows)} jobs, {losses} under 1x")
    for row in ranked[:shown]:
        times = f"ours {duration(row.ours['default'])}, {row.fastest} {duration(row.peers[row.fastest])}"
        print(f"{ratio(row):6.2f}x  {describe(row.job)}  [{times}]")


def report_kinds(rows: Sequence[Row]) -> None:
    print("\nBy kind of job: the geometric mean, and the worst")
    for kind in sorted({row.job.kind for row in rows}):
        ratios = [row.ratio() for row in rows if row.job.kind == kind]
        print(f"{statistics.geometric_mean(ratios):6.2f}x {min(ratios):6.2f}x  {kind}, {len(ratios)} jobs")


def report_shares(rows: Sequence[Row]) -> None:
    if close := [(row, share) for row in rows if (share := row.share())]:
        print(f"\nUnder {CLEAR_LEAD}x, with the lowest share of the machine's rate first")
    for row, share in sorted(close, key=lambda pair: pair[1]):
        print(f"{row.ratio():6.2f}x  {describe(row.job)}  [ours {duration(row.ours['default'])}, {share}]")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=200, help="how many to draw")
    parser.add_argument("--columns", type=int, help="how many columns to look up (default: a fifth of --jobs)")
    parser.add_argument("--only", nargs="+", metavar="NUMBER", help="run only these of the drawn jobs")
    parser.add_argument("--largest", type=float, default=1e9, help="the largest result, in bytes")
    parser.add_argument("--plain", action="store_true", help="only calls of the functions on NumPy arrays")
    parser.add_argument("--peers", default=",".join(peers.GENERAL))
    parser.add_argument("--seconds", type=float, default=0.05, help="the time spent on each figure")
    parser.add_argument("--fallback", action="store_true", help="also race the fallback against NumPy, on large jobs")
    parser.add_argument("--show", type=int, default=15, help="how many of the worst to list")
    arguments = parser.parse_args()

    jobs = draw_jobs(arguments.seed, arguments.jobs, arguments.largest, arguments.plain)
    count = (0 if arguments.plain else arguments.jobs // 5) if arguments.columns is None else arguments.columns
    columns = draw_columns(arguments.seed, count, arguments.largest)
    jobs = [job for job in [*jobs, *columns] if not arguments.only or job.name in arguments.only]
    variants = ["default", "fallback"] if arguments.fallback else ["default"]
    rows = race(jobs, Settings(arguments.seconds, arguments.seed), variants, arguments.peers.split(","))
    report("Against the fastest peer", rows, Row.ratio, arguments.show)
    report_kinds(rows)
    report_shares(rows)

    large = [row for row in rows if not row.job.rivals and row.job.nbytes >= LARGE]
    floors = {row.job: floor_loop(row.job).best_seconds(0.01) for row in large}
    report("Against a plain fill or copy", large, lambda row: floors[row.job] / row.ours["default"], arguments.show)
    if arguments.fallback:
        by_numpy = [
            Row(r.job, {"default": r.ours["fallback"]}, {k: s for k, s in r.peers.items() if k.startswith("np")})
            for r in large
        ]
        report("The fallback against NumPy", by_numpy, Row.ratio, arguments.show)


if __name__ == "__main__":
    main()
