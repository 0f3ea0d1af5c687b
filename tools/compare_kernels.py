#!/usr/bin/env python3
"""Checks that two versions of Wingbeat choose the same mappings and compile the same code, and exits with 1 if not.

It uses only their `wingbeat` commands, and needs no GPU.
"""

import argparse
import csv
import difflib
import hashlib
import itertools
import os
import re
import resource
import struct
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from random_problems import random_problems

A = TypeVar("A")
R = TypeVar("R")
Case = tuple[str, str]  # A problem and an architecture.

TREE = Path(__file__).resolve().parents[1]
CORES = len(os.sched_getaffinity(0))
BENCHMARK_INPUT_BYTES = 512 << 20
BAD_REQUEST = 2
# The instructions, and the banks of their literal constants. Other sections also vary with the names of symbols.
CODE_SECTIONS = (b".text.", b".nv.constant2", b".nv.constant3")


def on_all_cores(function: Callable[[A], R], items: Iterable[A]) -> list[R]:
    with ThreadPoolExecutor(CORES) as pool:
        return list(pool.map(function, items))


def field(report: str, name: str) -> str:
    """A line of what `explain` prints, or the whole of an error."""
    line = re.search(f"^{name}: (.*)", report, re.MULTILINE)
    return line[1] if line else report.strip()


def code_digest(entry: Path) -> str:
    cubin = entry.read_bytes()
    cubin = cubin[cubin.index(b"\x7fELF", 48) :]
    table, size, count, names = struct.unpack_from("<Q10xHHH", cubin, 40)
    sections = [struct.unpack_from("<I20xQQ", cubin, table + size * index) for index in range(count)]
    code = [
        cubin[at : at + n] for name, at, n in sections if cubin.startswith(CODE_SECTIONS, sections[names][1] + name)
    ]
    if not code:
        sys.exit(f"{entry} has no code")
    return hashlib.sha256(b"".join(sorted(code))).hexdigest()


@dataclass
class Version:
    name: str
    command: Path
    cache: Path

    def run(self, *arguments: str, **settings: str) -> subprocess.CompletedProcess[str]:
        # The caller's other settings, such as a frozen cache, would spoil the comparison.
        environment = {k: v for k, v in os.environ.items() if not k.startswith("WINGBEAT_") or k == "WINGBEAT_NVRTC"}
        environment |= {"WINGBEAT_CACHE_DIR": str(self.cache), "WINGBEAT_CACHE_LIMIT": "none", **settings}
        return subprocess.run([self.command, *arguments], env=environment, capture_output=True, text=True, check=False)

    def explain(self, case: Case, *flags: str) -> str:
        result = self.run("explain", case[0], "--arch", case[1], *flags)
        return f"exit status {result.returncode}: {result.stderr}" if result.returncode else result.stdout

    def accepts(self, problem: str) -> bool:
        return self.run("explain", problem, "--arch", "sm_90").returncode != BAD_REQUEST

    def explain_timed(self, cases: list[Case]) -> tuple[list[str], float]:
        start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        reports = on_all_cores(self.explain, cases)
        return reports, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start

    def warm(self, manifests: dict[str, Path], **settings: str) -> list[str]:
        """Returns the failures."""
        results = [self.run("warm", str(path), "--arch", arch, **settings) for arch, path in manifests.items()]
        return [re.sub(r"(?m)^(planning|compiling) \d+/\d+\n", "", each.stderr) for each in results if each.returncode]

    def forget_mappings(self) -> None:
        for entry in self.cache.glob("mapping-*.wbc"):
            entry.unlink()

    def plan(self, cases: list[Case], manifests: dict[str, Path]) -> tuple[list[str], list[str]]:
        """The reports from a cold cache, and from one that holds the mappings."""
        self.forget_mappings()
        cold, cold_seconds = self.explain_timed(cases)
        self.warm(manifests, WINGBEAT_NVRTC=os.devnull)  # With no compiler, it notes the mappings and then fails.
        warm, warm_seconds = self.explain_timed(cases)
        print(f"{self.name}: planning takes {cold_seconds:.2f} CPU seconds cold and {warm_seconds:.2f} warm")
        return cold, warm

    def compile(self, manifests: dict[str, Path]) -> tuple[dict[str, set[str]], list[str]]:
        """The digests of the kernels by their entries' names, and the failures."""
        # The versions share a cache, so equal sources compile once. Using an entry renews its time.
        self.forget_mappings()
        for entry in self.cache.glob("*.wbc"):
            os.utime(entry, (0, 0))
        failures = self.warm(manifests)
        self.forget_mappings()
        kernels = defaultdict(set)
        for entry in self.cache.glob("*.wbc"):
            if entry.stat().st_mtime > 0:
                kernels[entry.name.rpartition("-")[0]].add(code_digest(entry))
        print(f"{self.name}: {sum(map(len, kernels.values()))} kernels")
        return kernels, [f"{self.name} cannot warm: {failure}" for failure in failures]


def command_of(version: str, scratch: Path) -> Path:
    if Path(version).is_file():
        return Path(version).resolve()
    tree = Path(tempfile.mkdtemp(dir=scratch))
    archive = subprocess.run(["git", "-C", TREE, "archive", version], stdout=subprocess.PIPE, check=True).stdout
    subprocess.run(["tar", "-xC", tree], input=archive, check=True)
    (tree / ".deps").symlink_to(TREE / ".deps")
    options = ["-DCMAKE_UNITY_BUILD=ON", "-DWINGBEAT_BUILD_TESTS=OFF", "-DWINGBEAT_BUILD_BENCH=OFF"]
    for step in (["-S", ".", "-B", "build", *options], ["--build", "build", f"-j{CORES}", "-t", "wingbeat-command"]):
        subprocess.run(["cmake", *step], cwd=tree, stdout=subprocess.DEVNULL, check=True)
    return tree / "build/bin/wingbeat"


def suite_rows(suite: Path, old: Version) -> list[str]:
    def sized(problem: str) -> str:
        if "batch=" in problem or not old.accepts(problem):
            return problem
        row_bytes = int(field(old.explain((problem, "sm_90")), "input").split()[0])
        return f"{problem} batch={max(1, BENCHMARK_INPUT_BYTES // row_bytes)}"

    lines = suite.read_text().splitlines()
    if suite.suffix == ".csv":
        return on_all_cores(sized, [row["problem"] for row in csv.DictReader(lines)])
    return [line for line in lines if line and not line.startswith("#")]


def accepted(draws: Iterator[str], count: int, old: Version) -> list[str]:
    problems: list[str] = []
    while drawn := list(itertools.islice(draws, count - len(problems))):
        problems += itertools.compress(drawn, on_all_cores(old.accepts, drawn))
    return problems


def differences(old: Version, new: Version, cases: list[Case], scratch: Path, checks: list[str]) -> Iterator[str]:
    manifests = {arch: scratch / f"{arch}.txt" for _, arch in cases}
    for arch, path in manifests.items():
        path.write_text("".join(f"{problem}\n" for problem, target in cases if target == arch))
    for (problem, arch), *reports in zip(cases, *old.plan(cases, manifests), *new.plan(cases, manifests), strict=True):
        mappings = [field(report, "mapping") for report in reports]
        if len(set(mappings)) > 1 or mappings[0].startswith("exit status"):
            labels = ("old", "old, warm", "new", "new, warm")
            yield f"mapping of {problem} on {arch}" + "".join(f"\n  {a}: {b}" for a, b in zip(labels, mappings))
    if "text" in checks:
        old.forget_mappings()
        texts = on_all_cores(lambda c: [v.explain(c) + v.explain(c, "--source") for v in (old, new)], cases)
        for (problem, arch), (before, after) in zip(cases, texts):
            if lines := list(difflib.unified_diff(before.splitlines(), after.splitlines(), n=0, lineterm="")):
                yield "\n  ".join([f"text of {problem} on {arch}", *lines[3:9]])
    if "code" in checks:
        (first, failures), (second, more_failures) = old.compile(manifests), new.compile(manifests)
        yield from failures + more_failures
        for name in sorted({*first, *second}):
            if (a := first[name]) != (b := second[name]):
                yield f"code of {name}: {len(a - b)} of {len(a)} kernels are gone, and {len(b - a)} of {len(b)} are new"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    for side in ("old", "new"):
        parser.add_argument(side, help="a commit, or the path of a built wingbeat command")
    parser.add_argument("--count", type=int, default=300, help="random problems (300)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--arch", default="sm_80,sm_90,sm_120", help="for the random problems; the suites get sm_90")
    suites = sorted((TREE / "bench/suites").glob("*"))
    parser.add_argument("--suites", nargs="*", type=Path, default=suites, help="by default, all of bench/suites")
    parser.add_argument(
        "--check", nargs="+", choices=["mappings", "text", "code"], default=["code"],
        help="mappings are always compared; text is all that explain prints, with the source; only code compiles",
    )  # fmt: skip
    parser.add_argument("--keep", type=Path, help="a folder for the manifests and kernels, which a later run reuses")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = (arguments.keep or Path(temporary)).resolve()
        scratch.mkdir(parents=True, exist_ok=True)
        old, new = (
            Version(name, command_of(name, Path(temporary)), scratch / "compared-kernels")
            for name in (arguments.old, arguments.new)
        )
        cases = [(row, "sm_90") for suite in arguments.suites for row in suite_rows(suite, old)]
        problems = accepted(random_problems(arguments.seed, scratch), arguments.count, old)
        cases += itertools.product(problems, arguments.arch.split(","))
        count = 0
        for difference in differences(old, new, cases, scratch, arguments.check):
            print(difference, flush=True)
            count += 1
    print(f"{count} differences in {len(cases)} cases")
    return 1 if count else 0


if __name__ == "__main__":
    sys.exit(main())
