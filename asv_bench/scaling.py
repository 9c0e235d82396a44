"""Print how much faster each workload runs on more threads than on one, as a Markdown table."""

import argparse
import os

from catalog import RACED
from harness.race import Settings, duration, in_own_process, measure

WORKLOADS = {job.name: job for jobs in RACED.values() for job in jobs}


def main() -> None:
    powers_of_two = [2**power for power in range((os.process_cpu_count() or 1).bit_length())]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", choices=[*RACED, *WORKLOADS], metavar="name", help="a workload or a group")
    parser.add_argument("--threads", nargs="+", type=int, default=powers_of_two[1:], help="the counts beside one")
    parser.add_argument("--seconds", type=float, default=Settings.seconds, help="the time spent on each figure")
    arguments = parser.parse_args()
    jobs = [job for name in arguments.names for job in RACED.get(name) or [WORKLOADS[name]]]

    def seconds_on(threads: int) -> list[float]:
        environment = {"HOTGATHER_NUM_THREADS": str(threads)}
        figures = in_own_process(environment, measure, "hotgather", jobs, Settings(arguments.seconds))
        return [seconds for *_, seconds in figures]

    columns = [seconds_on(threads) for threads in (1, *arguments.threads)]
    print("| workload | one thread |", *(f"{threads} threads |" for threads in arguments.threads))
    print("|---|" + "--:|" * len(columns))
    for job, alone, *shared in zip(jobs, *columns, strict=True):
        print(f"| {job.name} | {duration(alone)} |", *(f"{alone / seconds:.1f}x |" for seconds in shared))


if __name__ == "__main__":
    main()
