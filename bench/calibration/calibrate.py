#!/usr/bin/env python3
"""Learns what the cost model gets wrong from timings, and writes it as the planner's calibration.

The correction is a sum of small trees over a launch's traits, and multiplies that launch's modelled time.
It needs NumPy and LightGBM.
"""

import argparse
import csv
import struct
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[2]
NODE = struct.Struct("<BBf")  # TreeNode of engine/cost/prediction.cpp.
TREES = 800
SETTINGS = {
    "learning_rate": 0.15,
    "num_leaves": 20,
    "min_data_in_leaf": 3,
    "lambda_l2": 1,
    "feature_fraction": 0.15,
    "num_threads": 1,
    "seed": 1,
    "verbose": -1,
}

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


@dataclass
class Timings:
    trait_names: list[str]
    traits: Floats  # A row for each launch.
    timing_of_launch: Indices
    problem_of_timing: Indices
    log_times: Floats

    def problem_sums(self, values: Floats) -> Floats:
        """For each timing, the sum over all its problem's timings."""
        return np.bincount(self.problem_of_timing, values).astype(np.float64)[self.problem_of_timing]


def read_timings(fit: Path, files: list[Path]) -> Timings:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "traits.csv")
        subprocess.run([fit, *files, "--steps", "0", "--traits", path], check=True, stdout=subprocess.DEVNULL)
        with path.open(newline="") as file:
            header, *rows = csv.reader(file)
    numbers = np.array([row[1:] for row in rows], dtype=np.float64)
    _, first_launches, timing_of_launch = np.unique(numbers[:, 0], return_index=True, return_inverse=True)
    _, problems = np.unique([rows[launch][0] for launch in first_launches], return_inverse=True)
    return Timings(header[3:], numbers[:, 2:], timing_of_launch, problems, np.log(numbers[first_launches, 1]))


def importance(timings: Timings) -> Floats:
    """A slow mapping need only be known to be slow, and a problem with many timings counts as one with 16."""
    best = np.full(timings.problem_of_timing.max() + 1, np.inf)
    np.minimum.at(best, timings.problem_of_timing, timings.log_times)
    weights: Floats = np.maximum(np.exp(2 * (best[timings.problem_of_timing] - timings.log_times)), 0.1)
    return weights * np.minimum(1, 16 / timings.problem_sums(weights))


def train(timings: Timings) -> lightgbm.Booster:
    weights = importance(timings)
    modelled = timings.traits[:, timings.trait_names.index("microseconds")]
    owner = timings.timing_of_launch

    # The ranking depends only on errors within a problem, so its mean error counts for little. Clipping keeps a
    # disturbed timing from pulling hard.
    def objective(corrections: Floats, _: lightgbm.Dataset) -> tuple[Floats, Floats]:
        launches = modelled * np.exp(corrections)
        totals = np.bincount(owner, launches)
        errors = np.log(totals) - timings.log_times
        means = timings.problem_sums(weights * errors) / timings.problem_sums(weights)
        slopes = weights * (np.clip(errors - means, -0.15, 0.15) + 0.15 * np.clip(means, -0.3, 0.3))
        shares = launches / totals[owner]
        return slopes[owner] * shares, weights[owner] * shares

    return lightgbm.train({**SETTINGS, "objective": objective}, lightgbm.Dataset(timings.traits), TREES)


def nodes_of(tree: dict[str, Any]) -> Iterator[bytes]:
    if "leaf_value" in tree:
        yield NODE.pack(0, 1, round(tree["leaf_value"], 4))
        return
    below = [node for side in ("left_child", "right_child") for node in nodes_of(tree[side])]
    yield NODE.pack(tree["split_feature"], len(below) + 1, float(f"{tree['threshold']:.5g}"))
    yield from below


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("timings", nargs="*", type=Path, default=[Path(__file__).with_name("h100.csv")])
    parser.add_argument("--fit", type=Path, default=ROOT / "build/bin/wingbeat-fit")
    parser.add_argument("--output", type=Path, default=ROOT / "engine/cost/calibration_sm90.bin")
    arguments = parser.parse_args()

    timings = read_timings(arguments.fit, arguments.timings)
    trees = [tree["tree_structure"] for tree in train(timings).dump_model()["tree_info"]]
    names = "".join(f"{name} " for name in timings.trait_names) + "\n"
    arguments.output.write_bytes(names.encode() + b"".join(node for tree in trees for node in nodes_of(tree)))


if __name__ == "__main__":
    main()
