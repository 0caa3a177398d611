"""Timing, memory, data and tables."""

import os
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

import numpy as np
from scipy import sparse

LONG_JOB = 20  # seconds; such a job runs once
MATRICES = [
    "news_sources",
    "bible_disjoint",
    "sc_kang",
    "webkb",
    "amazon",
    "religion_terms",
    "sc_rnamix",
    "news20",
]


def data(name):
    return Path(os.environ["CROSSPART_DATA"], name)


@cache
def matrix(name):
    """The counts, and the subsets and true themes as codes."""
    path = data(f"matrices/{name}.npz")
    with np.load(path) as arrays:
        return sparse.load_npz(path), *(
            np.unique(arrays[key], return_inverse=True)[1] for key in ("subsets", "themes")
        )


def seconds(job, budget=0.6, least=1, most=200):
    """The best time of as many runs as fit the budget."""
    time.sleep(0.12)  # lets the last job's threads stop spinning
    times = []
    while (sum(times) < budget or len(times) < least) and len(times) < most:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def in_turns(jobs, budget=0.6, rounds=3):
    """Each job's best time. They take turns, so that a slow spell cannot fall on one alone."""
    best = [seconds(job, budget / rounds) for job in jobs]
    for _ in range(rounds - 1):
        best = [
            time if time > LONG_JOB else min(time, seconds(job, budget / rounds))
            for job, time in zip(jobs, best, strict=True)
        ]
    return best


def duration(time):
    scale, unit = (1, "s") if time >= 1 else (1e3, "ms") if time >= 1e-3 else (1e6, "µs")
    return f"{time * scale:.3g} {unit}"


def ratio(theirs, ours):
    lead = theirs / ours
    return f"**{lead:,.{2 if lead < 0.1 else int(lead < 20)}f}×**"


def race(name, ours, theirs, budget=0.6):
    """A table row: our time, the peer's, and their ratio."""
    mine, other = in_turns([ours, theirs], budget)
    return [name, duration(mine), duration(other), ratio(other, mine)]


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(
        "| " + " | ".join(f"{c:.3f}" if isinstance(c, float) else str(c) for c in line) + " |"
        for line in lines
    )


def alone(setup, job, **environment):
    """Seconds and peak extra bytes of `job`, in a new process that has run `setup`. Linux only."""
    code = f"""
import re, time
from harness import *
{setup}
def status(field):
    return 1024 * int(re.search(field + r":\\s+(\\d+)", Path("/proc/self/status").read_text())[1])
Path("/proc/self/clear_refs").write_text("5")
before, start = status("VmRSS"), time.perf_counter()
{job}
print(time.perf_counter() - start, status("VmHWM") - before)
"""
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parent)} | environment
    done = subprocess.run(
        [sys.executable, "-c", code], env=environment, stdout=subprocess.PIPE, text=True, check=True
    )
    return tuple(map(float, done.stdout.split()[-2:]))
