"""Print how hotgather compares with the fastest installed peer on each workload, as Markdown tables."""

import argparse
import statistics
from pathlib import Path

from catalog import RACED
from harness.race import CLEAR_LEAD, VARIANTS, Row, Settings, duration, race


def print_table(group: str, rows: list[Row], variants: list[str]) -> None:
    print(f"\n| {group} | fastest peer | its time | our time | ratio |", *(f"{name} |" for name in variants[1:]))
    print("|---|---|" + "--:|" * (2 + len(variants)))
    for row in rows:
        ratios = " | ".join(f"{row.ratio(variant):.2f}x" for variant in variants)
        times = f"{duration(row.peers[row.fastest])} | {duration(row.ours['default'])}"
        print(f"| {row.job.name} | {row.fastest} | {times} | {ratios} |")
    means = (statistics.geometric_mean(row.ratio(variant) for row in rows) for variant in variants)
    print("| **geometric mean** | | | |", *(f"**{mean:.2f}x** |" for mean in means))


def print_shares(rows: list[Row]) -> None:
    if close := [(row, share) for row in rows if (share := row.share())]:
        print(f"\n| under {CLEAR_LEAD}x | ratio | share of the machine |\n|---|--:|---|")
    for row, share in close:
        print(f"| {row.job.name} | {row.ratio():.2f}x | {share} |")


def draw_chart(rows: list[Row], path: Path) -> None:
    from matplotlib.figure import Figure

    rows = sorted(rows, key=Row.ratio)
    figure = Figure(figsize=(7.5, 0.9 + 0.24 * len(rows)), layout="constrained")
    axes = figure.subplots()
    colours = ["#2a6fb0" if row.ratio() >= 1 else "#c4432b" for row in rows]
    bars = axes.barh([f"{row.job.op}: {row.job.name}" for row in rows], [row.ratio() for row in rows], color=colours)
    axes.bar_label(bars, [f"{row.ratio():.1f}x {row.fastest}" for row in rows], padding=3, fontsize=8)
    axes.axvline(1, color="#444444", linewidth=0.8)
    axes.margins(x=0.28, y=0.01)
    axes.tick_params(labelsize=8)
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_xlabel("speed relative to the fastest peer on that workload", fontsize=9)
    figure.savefig(path, dpi=130)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"workloads, or groups of them: {', '.join(RACED)} (default: all)")
    parser.add_argument("--variants", action="store_true", help="also time one thread, no recycling and the fallback")
    parser.add_argument("--read", action="store_true", help="also time one read of each cache line of the result")
    parser.add_argument("--seconds", type=float, default=Settings.seconds, help="the time spent on each figure")
    parser.add_argument("--chart", type=Path, help="draw the workloads that all peers enter into this image file")
    arguments = parser.parse_args()

    wanted = set(arguments.names or RACED)
    jobs = [job for group, members in RACED.items() for job in members if wanted & {group, job.name}]
    if unknown := wanted - {*RACED, *(job.name for job in jobs)}:
        parser.error(f"no such workload or group: {', '.join(sorted(unknown))}")
    variants = list(VARIANTS) if arguments.variants else ["default"]
    rows = race(jobs, Settings(arguments.seconds, read=arguments.read), variants)
    for group, members in RACED.items():
        if chosen := [row for row in rows if row.job in members]:
            print_table(group, chosen, variants)
    print_shares(rows)
    if arguments.chart:
        draw_chart([row for row in rows if not row.job.rivals], arguments.chart)


if __name__ == "__main__":
    main()
