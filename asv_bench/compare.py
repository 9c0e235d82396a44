"""Print how hotgather compares with the fastest installed peer on each workload, as Markdown tables."""

import argparse
import statistics
from pathlib import Path

from catalog import RACED
from harness.race import CLEAR_LEAD, VARIANTS, Row, Settings, duration, race

CHARTED = {
    "one_hot": "one_hot",
    "gather": "gather",
    "elements": "elements and pixels",
    "everyday": "everyday jobs",
    "lookups": "text, ids, tags, colours",
    "tables": "whole tables",
}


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


def draw_chart(groups: dict[str, list[Row]], path: Path) -> None:
    """A dot for each workload, and a bar to each group's geometric mean."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7.5, 0.9 + 0.4 * len(groups)), layout="constrained")
    axes = figure.subplots()
    for place, rows in enumerate(groups.values()):
        ratios = [row.ratio() for row in rows]
        mean = statistics.geometric_mean(ratios)
        axes.barh(place, mean - 1, 0.6, left=1, color="#bcd3ea")
        axes.scatter(ratios, [place] * len(rows), 14, ["#2a6fb0" if ratio >= 1 else "#c4432b" for ratio in ratios])
        axes.annotate(f"{mean:.1f}x", (1.01, place), xycoords=("axes fraction", "data"), va="center", weight="bold")
    axes.axvline(1, color="#444444", linewidth=0.8)
    axes.set_yticks(range(len(groups)), list(groups))
    axes.invert_yaxis()
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_xlabel("speed relative to the fastest peer: each workload, and the geometric mean")
    figure.savefig(path, dpi=130)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"workloads, or groups of them: {', '.join(RACED)} (default: all)")
    parser.add_argument("--variants", action="store_true", help="also time one thread, no recycling and the fallback")
    parser.add_argument("--read", action="store_true", help="also time one read of each cache line of the result")
    parser.add_argument("--seconds", type=float, default=Settings.seconds, help="the time spent on each figure")
    parser.add_argument("--chart", type=Path, help="draw the main groups into this image file")
    arguments = parser.parse_args()

    wanted = set(arguments.names or RACED)
    jobs = [job for group, members in RACED.items() for job in members if wanted & {group, job.name}]
    if unknown := wanted - {*RACED, *(job.name for job in jobs)}:
        parser.error(f"no such workload or group: {', '.join(sorted(unknown))}")
    variants = list(VARIANTS) if arguments.variants else ["default"]
    rows = race(jobs, Settings(arguments.seconds, read=arguments.read), variants)
    groups = {group: chosen for group in RACED if (chosen := [row for row in rows if row.job in RACED[group]])}
    for group, chosen in groups.items():
        print_table(group, chosen, variants)
    print_shares(rows)
    if arguments.chart:
        draw_chart({title: groups[group] for group, title in CHARTED.items() if group in groups}, arguments.chart)


if __name__ == "__main__":
    main()
