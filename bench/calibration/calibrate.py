#!/usr/bin/env python3
"""Learns what the cost model gets wrong from timings, and writes it as the planner's calibration.

The correction multiplies a launch's modelled time. Its logarithm is the mean of a few small networks over the launch's
traits, and it keeps only as many as improve its choices for problems that it has not seen. It needs NumPy.
"""

import argparse
import csv
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[2]
NETWORK_COUNTS = (0, 1, 2, 4, 8)
UNITS = 32  # In each network's one hidden layer.
LARGEST_CORRECTION = 0.5  # As in engine/cost/prediction.cpp.
UNSEEN_FOLDS = ("held out", "published")
ROUNDS_PER_FOLD = 4  # The weights start close to their best.
STEPS = 400
LEARNING_RATE = 0.01
REFINING_STEPS = 100
REFINING_RATE = 0.002
WARM_UP_STEPS = 10
WEIGHT_DECAY = 2.5e-4

Floats = NDArray[np.float64]
Texts = NDArray[np.str_]


@dataclass(frozen=True)
class Launches:
    """Each array has a row for each launch. A timing is that of one mapping, with all its launches."""

    trait_names: list[str]
    traits: Floats
    problems: Texts
    shapes: Texts
    folds: Texts
    timings: Floats
    measured: Floats

    def where(self, kept: NDArray[np.bool_]) -> "Launches":
        arrays = (self.traits, self.problems, self.shapes, self.folds, self.timings, self.measured)
        picked: list[Any] = [array[kept] for array in arrays]
        return Launches(self.trait_names, *picked)

    def for_training(self) -> "Launches":
        return self.where(~np.isin(self.folds, UNSEEN_FOLDS))

    def trait(self, name: str) -> Floats:
        return self.traits[:, self.trait_names.index(name)]


class Timings:
    """Launches, grouped by their timing, and those by their problem."""

    def __init__(self, launches: Launches) -> None:
        self.launches = launches
        _, firsts, self.timing_of_launch = np.unique(launches.timings, return_index=True, return_inverse=True)
        _, self.problem_of_timing = np.unique(launches.problems[firsts], return_inverse=True)
        self.shapes = launches.shapes[firsts]
        self.log_times = np.log(launches.measured[firsts])

    def problem_sums(self, values: Floats) -> Floats:
        """For each timing, the sum over all its problem's timings."""
        return np.bincount(self.problem_of_timing, values).astype(np.float64)[self.problem_of_timing]

    def least(self, values: Floats) -> NDArray[np.intp]:
        """For each problem, the timing with the least value."""
        order = np.lexsort((values, self.problem_of_timing))
        return order[np.unique(self.problem_of_timing[order], return_index=True)[1]]

    def totals(self, factors: Floats) -> Floats:
        return np.bincount(self.timing_of_launch, self.launches.trait("microseconds") * factors).astype(np.float64)


def read_launches(fit: Path, *options: str | Path) -> Launches:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "traits.csv")
        if subprocess.run([fit, *options, "--traits", path], check=False).returncode != 0:
            sys.exit(1)
        with path.open(newline="") as file:
            header, *rows = csv.reader(file)
    problems, shapes, folds = np.array([row[:3] for row in rows]).T
    numbers = np.array([row[3:] for row in rows], dtype=np.float64)
    return Launches(header[5:], numbers[:, 2:], problems, shapes, folds, numbers[:, 0], numbers[:, 1])


def importance(timings: Timings) -> Floats:
    """A slow mapping need only be known to be slow, and a problem with many timings counts as one with 16."""
    best = timings.log_times[timings.least(timings.log_times)]
    weights: Floats = np.maximum(np.exp(2 * (best[timings.problem_of_timing] - timings.log_times)), 0.1)
    return weights * np.minimum(1, 16 / timings.problem_sums(weights))


@dataclass(frozen=True)
class Networks:
    """Their hidden units side by side. The inputs are asinh(trait / scale), which tames the traits' wide ranges."""

    scales: Floats
    weights: Floats
    biases: Floats
    outputs: Floats

    @staticmethod
    def read(path: Path, trait_names: list[str]) -> "Networks":
        """A trait that the file lacks has no weight."""
        line, _, data = path.read_bytes().partition(b"\n")
        known = [trait_names.index(name) for name in line.decode().split()]
        numbers = np.frombuffer(data, "<f4").astype(np.float64)
        units = numbers[len(known) :].reshape(-1, 2 + len(known))
        scales, weights = np.ones(len(trait_names)), np.zeros((len(trait_names), len(units)))
        scales[known], weights[known] = numbers[: len(known)], units[:, 2:].T
        return Networks(scales, weights, units[:, 1], units[:, 0] * (len(units) // UNITS))

    def first(self, count: int) -> "Networks":
        """As one network, which gives their mean."""
        kept = slice(count * UNITS)
        return Networks(self.scales, self.weights[:, kept], self.biases[kept], self.outputs[kept] / max(count, 1))

    def logarithms(self, launches: Launches) -> Floats:
        hidden = np.maximum(np.arcsinh(launches.traits / self.scales) @ self.weights + self.biases, 0)
        return np.clip(hidden @ self.outputs, -LARGEST_CORRECTION, LARGEST_CORRECTION)

    def to_bytes(self) -> bytes:
        units = np.column_stack([self.outputs, self.biases, self.weights.T])
        return np.concatenate([self.scales, units.ravel()]).astype("<f4").tobytes()


def loss_slopes(timings: Timings, weights: Floats, corrections: Floats) -> Floats:
    """For each launch. The ranking depends only on errors within a problem, so its mean error counts for little.

    Clipping keeps a disturbed timing from pulling hard.
    """
    factors = np.exp(corrections)
    totals = timings.totals(factors)
    errors = np.log(totals) - timings.log_times
    means = timings.problem_sums(weights * errors) / timings.problem_sums(weights)
    slopes = weights * (np.clip(errors - means, -0.1, 0.07) + 0.15 * np.clip(means, -0.1, 0.1)) / totals
    by_launch: Floats = slopes[timings.timing_of_launch] * timings.launches.trait("microseconds") * factors
    return by_launch / float(weights.sum())


def train(launches: Launches, earlier: Networks | None = None) -> Networks:
    """By Adam, on all the launches at each step. Each network learns alone, from `earlier` or a start of its own."""
    timings = Timings(launches)
    importances = importance(timings)
    sizes = np.abs(launches.traits)
    scales = np.where(np.median(sizes, axis=0) > 0, np.median(sizes, axis=0), sizes.mean(axis=0) + 1e-9) / 2
    scales = earlier.scales if earlier else scales
    tamed = np.arcsinh(launches.traits / scales)
    mean, spread = tamed.mean(axis=0), np.maximum(tamed.std(axis=0), 0.1)
    inputs = ((tamed - mean) / spread).astype(np.float32)

    random = np.random.default_rng(1)
    width = NETWORK_COUNTS[-1] * UNITS
    starts = (random.normal(0, len(scales) ** -0.5, (len(scales), width)), np.zeros(width), random.normal(0, 0.01, width))
    steps, full_rate, warm_up = STEPS, LEARNING_RATE, 1
    if earlier:
        starts = (earlier.weights * spread[:, None], earlier.biases + mean @ earlier.weights, earlier.outputs)
        steps, full_rate, warm_up = REFINING_STEPS, REFINING_RATE, WARM_UP_STEPS
    weights, biases, outputs = unknowns = [start.astype(np.float32) for start in starts]
    moments = [np.zeros((2, *unknown.shape), np.float32) for unknown in unknowns]
    for step in range(1, steps + 1):
        hidden = np.maximum(inputs @ weights + biases, 0)
        corrections = (hidden * outputs).reshape(len(inputs), -1, UNITS).sum(axis=2)
        by_network = np.column_stack([loss_slopes(timings, importances, own) for own in corrections.T])
        slopes = np.repeat(by_network.astype(np.float32), UNITS, axis=1)
        inner = slopes * outputs * (hidden > 0)
        gradients = (
            inputs.T @ inner + WEIGHT_DECAY * weights,
            inner.sum(axis=0),
            (slopes * hidden).sum(axis=0) + WEIGHT_DECAY * outputs,
        )
        rate = full_rate * min(1, 2.02 - 2 * step / steps, step / warm_up)
        for unknown, gradient, (first, second) in zip(unknowns, gradients, moments, strict=True):
            first += 0.1 * (gradient - first)
            second += 0.01 * (gradient**2 - second)
            unknown -= rate * first / (1 - 0.9**step) / (np.sqrt(second / (1 - 0.99**step)) + 1e-9)
    return Networks(scales, weights / spread[:, None], biases - (mean / spread) @ weights, outputs.astype(np.float64))


def corrections_of(networks: Networks, launches: Launches) -> Floats:
    """Logarithms, with a row for each of NETWORK_COUNTS."""
    return np.array([networks.first(count).logarithms(launches) for count in NETWORK_COUNTS])


class Choices:
    """What the planner would choose for the problems that have several timings. Rows are for NETWORK_COUNTS."""

    def __init__(self, launches: Launches, corrections: Floats) -> None:
        timings = Timings(launches)
        has_choice = np.bincount(timings.problem_of_timing) > 1
        best = timings.least(timings.log_times)[has_choice]
        regrets = []
        for row in corrections:
            totals = timings.totals(np.maximum(np.exp(row), launches.trait("copy_share")))
            regrets.append(timings.log_times[timings.least(totals)[has_choice]] - timings.log_times[best])
        self.regrets = np.array(regrets)  # The logarithm of the chosen mapping's time over the best one's.
        self.shapes = timings.shapes[best]

    def excess(self, row: int) -> tuple[float, float]:
        """Its mean regret over that of the best count, and the standard error. Each shape is one sample."""
        excess = self.regrets[row] - self.regrets[self.regrets.mean(axis=1).argmin()]
        by_shape = np.bincount(np.unique(self.shapes, return_inverse=True)[1], excess - excess.mean())
        return float(excess.mean()), float(np.linalg.norm(by_shape) / len(excess))

    def fewest_networks(self) -> int:
        """That choose as well as any count does, within the standard error."""
        excesses = {count: self.excess(row) for row, count in enumerate(NETWORK_COUNTS)}
        return next(count for count, (excess, error) in excesses.items() if excess <= error)


def cross_validated(training: Launches, read: Callable[..., Launches]) -> Choices:
    """Each fold is judged by weights and networks that have learnt from the other folds only."""
    traits = training.traits.copy()
    corrections = np.zeros((len(NETWORK_COUNTS), len(traits)))
    for fold in np.unique(training.folds):
        refitted = read(f"--rounds={ROUNDS_PER_FOLD}", f"--without-fold={fold}").for_training()
        own = training.folds == fold
        traits[own] = refitted.traits[own]
        corrections[:, own] = corrections_of(train(refitted.where(~own)), refitted.where(own))
    return Choices(replace(training, traits=traits), corrections)


def print_evidence(judged: dict[str, Choices]) -> None:
    print("The chosen mapping's time over the best timed one's: geometric mean, and the share of problems over 1.1")
    print(" nets", *(f"{f'{name} ({len(choices.shapes)})':>22}" for name, choices in judged.items()), "  over the best")
    for row, count in enumerate(NETWORK_COUNTS):
        regrets = (choices.regrets[row] for choices in judged.values())
        cells = (f"{np.exp(one.mean()):15.4f} {np.mean(one > np.log(1.1)):6.1%}" for one in regrets)
        print(f"{count:5}", *cells, "  {:.2%} ± {:.2%}".format(*judged["cross-validated"].excess(row)))


def unseen(launches: Launches) -> dict[str, Launches]:
    return {str(fold): launches.where(launches.folds == fold) for fold in np.intersect1d(UNSEEN_FOLDS, launches.folds)}


def learnt_afresh(launches: Launches, read: Callable[..., Launches]) -> Networks:
    training = launches.for_training()
    networks = train(training)
    judged = {"cross-validated": cross_validated(training, read)}
    judged |= {fold: Choices(own, corrections_of(networks, own)) for fold, own in unseen(launches).items()}
    print_evidence(judged)
    return networks.first(judged["cross-validated"].fewest_networks())


def refined(launches: Launches, earlier: Networks) -> Networks:
    count = len(earlier.biases) // UNITS
    before, after = earlier.first(count), train(launches.for_training(), earlier).first(count)
    for fold, own in unseen(launches).items():
        regrets = np.exp(Choices(own, np.array([before.logarithms(own), after.logarithms(own)])).regrets.mean(axis=1))
        print("{}: the regret goes from {:.4f} to {:.4f}".format(fold, *regrets))
    return after


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("timings", nargs="?", type=Path, default=Path(__file__).parent, help="a folder of CSV files")
    parser.add_argument("--fit", type=Path, default=ROOT / "build/bin/wingbeat-fit")
    parser.add_argument("--weights", type=Path, default=ROOT / "engine/cost/cost_weights.hpp")
    parser.add_argument("--output", type=Path, default=ROOT / "engine/cost/calibration_sm90.bin")
    parser.add_argument("--refine", action="store_true", help="go on from the output's networks, in small steps")
    arguments = parser.parse_args()

    read = partial(read_launches, arguments.fit, arguments.timings, "--weights", arguments.weights)
    launches = read("--rounds=0")
    if len(np.unique(launches.for_training().folds)) < 2:
        sys.exit("There are too few shapes to learn from some and judge on others: survey more problems.")
    if arguments.refine:
        networks = refined(launches, Networks.read(arguments.output, launches.trait_names))
    else:
        networks = learnt_afresh(launches, read)
    names = "".join(f"{name} " for name in launches.trait_names) + "\n"
    size = arguments.output.write_bytes(names.encode() + networks.to_bytes())
    print(f"Kept {len(networks.biases) // UNITS} networks, in {size} bytes.")


if __name__ == "__main__":
    main()
