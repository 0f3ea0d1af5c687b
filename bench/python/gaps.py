"""Looks for what nobody timed: seeded problems of every kind, through each interface, beside a peer.

The peer is cuFFT where that does the problem, and else its nearest plain neighbour. It prints CSV as it goes,
and then the widest gaps to standard error.
"""

import argparse
import contextlib
import csv
import ctypes
import itertools
import math
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import torch
import wingbeat
from against_torch import device_seconds
from any_problem import Call, CufftCall, Subject, options_of
from wingbeat import Problem

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "tools"))
from random_problems import random_problems

DEVICE = "cuda"
MOST_ELEMENTS = 1 << 27
CALLS = 10
ROUNDS = 5
WIDEST_SHOWN = 10
FAILURES = (wingbeat.Error, RuntimeError, TypeError, ValueError)
# Without these a problem would be none, or would take other arithmetic.
DEFINING = {"via", "field", "modulus", "matrices", "filter", "mode", "fields", "between", "hop", "block", "extend",
            "interpolate", "compute", "widths", "accuracy", "round", "instrument"}  # fmt: skip


class Times(NamedTuple):
    """In µs. C's and the cuFFT library's are the GPU's alone, and Python's includes the host."""

    c: float
    python: float
    stand_in: float = math.nan


def graph_microseconds(call: Call) -> float:
    call()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(CALLS):
            call()
    return statistics.median(device_seconds(lambda own: own.replay(), graph) for _ in range(ROUNDS)) * 1e6 / CALLS


def eager_microseconds(call: Call) -> float:
    def burst() -> float:
        start = time.perf_counter()
        for _ in range(CALLS):
            call()
        torch.cuda.synchronize()
        return time.perf_counter() - start

    burst()
    wingbeat.finish_compiling()
    return statistics.median(burst() for _ in range(ROUNDS)) * 1e6 / CALLS


def wingbeat_times(subject: Subject) -> Times:
    by_plan = subject.plan_call()
    return Times(graph_microseconds(by_plan), eager_microseconds(subject.function_call() or by_plan))


def neighbour_of(problem: Problem) -> Problem:
    """The same, packed and with no options. A problem that is plain already has the real FFT of its shape."""
    options = options_of(problem)
    kept: dict[str, Any] = {name: value for name, value in options.items() if name in DEFINING}
    batch = math.prod(problem.batch)
    if not options.keys() <= DEFINING | {"batch", "inverse"}:
        return Problem(problem.operator, problem.shape, problem.type, batch=batch, **kept)
    operator = "fft" if "fft" in (problem.operator, options.get("via")) else "rfft"
    return Problem(operator, problem.shape, "f64" if problem.type[1:] in ("64", "32x2") else "f32", batch=batch)


def measure(subject: Subject, stand_in: ctypes.CDLL, cufft: ctypes.CDLL) -> tuple[str, Times, Times]:
    """The peer's name, Wingbeat's times, and the peer's for as many bytes."""
    ours = wingbeat_times(subject)
    if subject.suits_cufft():
        served, theirs = (graph_microseconds(CufftCall(library, subject)) for library in (stand_in, cufft))
        in_torch = subject.function_call(torch.fft)
        peer = Times(theirs, eager_microseconds(in_torch) if in_torch else math.nan, theirs)
        return "cuFFT", ours._replace(stand_in=served), peer
    neighbour = Subject(neighbour_of(subject.problem), DEVICE)
    # A launch takes as long for few bytes as for fewer, so a neighbour that moves more is never scaled down.
    share = max(1, subject.moved_bytes / neighbour.moved_bytes)
    return str(neighbour.problem), ours, Times(*(share * each for each in wingbeat_times(neighbour)))


def drawn(seed: int, folder: Path) -> Iterator[Problem]:
    for text in random_problems(seed, folder):
        try:
            problem = Problem(text)
            neighbour_of(problem)
        except wingbeat.BadRequestError:
            continue
        if math.prod(problem.batch + problem.shape) * options_of(problem).get("extend", 1) <= MOST_ELEMENTS:
            yield problem


def compile_all(problems: list[Problem]) -> None:
    """Fills the cache on all cores. A problem that fails here is reported when it is timed."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for problem in {*problems, *map(neighbour_of, problems)}:
            pool.submit(wingbeat.warm, problem)
    # A function returns a new, packed array, so it may need other kernels than the problem's own.
    for problem in problems:
        with contextlib.suppress(*FAILURES):
            if call := Subject(problem, DEVICE).function_call():
                call()
    with contextlib.suppress(*FAILURES):
        wingbeat.finish_compiling()


def row_of(problem: Problem, libraries: list[ctypes.CDLL]) -> dict[str, Any]:
    peer, ours, theirs = measure(Subject(problem, DEVICE), *libraries)
    gaps = Times(*(own / other for own, other in zip(ours, theirs, strict=True)))
    row = {"gap": round(max(gap for gap in gaps if not math.isnan(gap)), 2), "problem": problem, "peer": peer}
    for name, own, gap in zip(Times._fields, ours, gaps, strict=True):
        row |= {f"{name}_us": f"{own:.2f}", f"{name}_gap": f"{gap:.3f}"}
    return row


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stand_in", help="Wingbeat's libcufft.so.12")
    parser.add_argument("cufft", help="NVIDIA's")
    parser.add_argument("--count", type=int, default=150)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--suite", type=argparse.FileType(), help="a CSV file whose problems to take instead")
    arguments = parser.parse_args()
    libraries = [ctypes.CDLL(path) for path in (arguments.stand_in, arguments.cufft)]
    rows: list[dict[str, Any]] = []
    writer = csv.writer(sys.stdout)
    with tempfile.TemporaryDirectory() as folder:
        listed = (Problem(row["problem"]) for row in csv.DictReader(arguments.suite or ()))
        source = listed if arguments.suite else drawn(arguments.seed, Path(folder))
        problems = list(itertools.islice(source, arguments.count))
        compile_all(problems)
        for problem in problems:
            try:
                row = row_of(problem, libraries)
                writer.writerows([row.values()] if rows else [row.keys(), row.values()])
                sys.stdout.flush()
                rows.append(row)
            except FAILURES as error:
                print(f"{problem}: {error}", file=sys.stderr)
            wingbeat.clear_plans()
    for row in sorted(rows, key=lambda row: -row["gap"])[:WIDEST_SHOWN]:
        print(f"{row['gap']:6.2f}  {row['problem']}", file=sys.stderr)
    return 0 if len(rows) == len(problems) else 1


if __name__ == "__main__":
    sys.exit(main())
