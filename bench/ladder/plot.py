#!/usr/bin/env python3
"""Draws the ladder's CSV as one SVG, and prints the length from which the GPU pays. It needs matplotlib."""

import argparse
import csv
import sys
from pathlib import Path

Curve = dict[int, float]  # GFLOP/s by log2 of the length.
Curves = dict[tuple[str, str], Curve]  # By rung and transfers.

RUNGS = {
    "numpy": ("NumPy", "#999999", "x"),
    "fftw": ("FFTW, one thread", "#000000", "+"),
    "launch-per-stage": ("One launch per stage", "#e69f00", "v"),
    "shared-memory-stages": ("Shared-memory stages", "#cc79a7", "^"),
    "cufft": ("cuFFT", "#009e73", "s"),
    "default": ("Wingbeat's default plan", "#0072b2", "o"),
}
PANELS = {"without": "Data on the GPU", "with": "With transfers to and from the host"}


def read_curves(path: Path) -> Curves:
    curves: Curves = {}
    with path.open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            curves.setdefault((row["rung"], row["transfers"]), {})[int(row["log_n"])] = float(row["gflops"])
    return curves


def pays_from(gpu: Curve, cpus: list[Curve]) -> int | None:
    """The least length from which the GPU beats every CPU rung at every longer one.

    >>> pays_from({10: 9, 11: 4, 12: 7, 13: 8}, [{10: 5, 11: 3, 12: 5, 13: 5}, {11: 6}])
    12
    >>> pays_from({10: 9, 11: 4}, [{10: 5, 11: 5}]) is None
    True
    """
    least = None
    for log_n in sorted(gpu, reverse=True):
        if gpu[log_n] <= max(cpu.get(log_n, 0) for cpu in cpus):
            break
        least = log_n
    return least


def verdict(log_n: int | None, curve: Curve) -> str:
    if log_n is None:
        return "the CPU is ahead at the longest length"
    return f"the GPU pays from 2^{log_n}" + (", the shortest length measured" if log_n == min(curve) else "")


def draw(curves: Curves, crossovers: dict[str, int | None], path: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 4.8), layout="constrained")
    panels = figure.subplots(1, len(PANELS), sharey=True)
    for axes, (transfers, title) in zip(panels, PANELS.items(), strict=True):
        for rung, (label, colour, marker) in RUNGS.items():
            if curve := curves.get((rung, transfers)) or curves.get((rung, "host")):
                axes.plot(*zip(*sorted(curve.items()), strict=True), label=label, color=colour, marker=marker, ms=4)
        if (log_n := crossovers[transfers]) is not None:
            axes.axvline(log_n, color="#666666", linestyle=":")
            axes.annotate(f" pays from $2^{{{log_n}}}$", (log_n, 0.96), xycoords=("data", "axes fraction"), fontsize=9)
        lengths = sorted(curves["default", transfers])[::2]
        axes.set_xticks(lengths, [f"$2^{{{length}}}$" for length in lengths])
        axes.set(title=title, xlabel="Length N of one complex f32 FFT", yscale="log")
        axes.grid(alpha=0.25)
    panels[0].set_ylabel("GFLOP/s, counting 5 N log₂ N")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    with rc_context({"svg.hashsalt": "ladder"}):  # The same CSV gives the same file.
        figure.savefig(path, format="svg", metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", type=Path)
    parser.add_argument("svg", type=Path)
    arguments = parser.parse_args()
    try:
        curves = read_curves(arguments.csv)
        cpus = [curves["fftw", "host"], curves.get(("numpy", "host"), {})]
        crossovers = {transfers: pays_from(curves["default", transfers], cpus) for transfers in PANELS}
        draw(curves, crossovers, arguments.svg)
    except (KeyError, TypeError, ValueError) as error:
        sys.exit(f"{arguments.csv} is not the whole output of wingbeat-ladder: {error!r}")
    except ImportError:
        sys.exit("matplotlib 3.7 or later is needed: pip install matplotlib")
    except OSError as error:
        sys.exit(str(error))
    for transfers, title in PANELS.items():
        print(f"{title}: {verdict(crossovers[transfers], curves['default', transfers])}")


if __name__ == "__main__":
    main()
