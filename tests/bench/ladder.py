"""The outside test suites on each core, as the Markdown of docs/test-rom-results.md.

Name cores to try only those. The times go to stderr.
"""

import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from _common import heading, row
from suites import climb, rungs_by_core

VERDICTS = ["passed", "failed", "timed out", "not judged"]


def report(core, rungs, results):
    version = next(result["core"]["version"] for result in results if "core" in result)
    print(f"\n## {core} {version}")
    heading("suite", *VERDICTS)
    suites = {rung.suite: {verdict: [] for verdict in VERDICTS} for rung in rungs}
    for rung, result in zip(rungs, results, strict=True):
        suites[rung.suite][result["verdict"]].append((rung.name, result["message"]))
    for suite, verdicts in suites.items():
        row(suite, *map(len, verdicts.values()))
    heading("suite", "verdict", "tests")
    for suite, verdicts in suites.items():
        for verdict in VERDICTS[1:]:
            groups = {}
            for name, message in verdicts[verdict]:
                reason = f": {message}" if verdict == "not judged" else ""
                groups.setdefault(verdict + reason, []).append(f"`{name}`")
            for label, names in groups.items():
                row(suite, label, ", ".join(names))


def main():
    for core, rungs in rungs_by_core().items():
        if not rungs or core not in (sys.argv[1:] or [core]):
            continue
        start, before = time.perf_counter(), os.times()
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            results = list(pool.map(partial(climb, core=core), rungs))
        seconds, cpu = time.perf_counter() - start, sum(os.times()[2:4]) - sum(before[2:4])
        print(f"{core}: {len(rungs)} rungs in {seconds:.1f} s, {cpu:.1f} s of CPU", file=sys.stderr)
        report(core, rungs, results)


main()
