"""Trains a layer of causal filters, each as long as its signal, to imitate some ringing resonators. It draws both.

The convolution and each of its two gradients is a plan in which the padding never exists.
"""

import argparse
from typing import Any

import torch
import wingbeat
from matplotlib import pyplot

CHANNELS, BATCH = 4, 16


def resonators(length: int, device: str) -> Any:
    time, channel = torch.linspace(0, 1, length, device=device), torch.arange(1, CHANNELS + 1, device=device)[:, None]
    return (-5 * time).exp() * (20 * channel * time).sin()


def train(wanted: Any, steps: int) -> Any:
    filters = torch.zeros_like(wanted, requires_grad=True)
    optimiser = torch.optim.SGD([filters], lr=0.3)
    for step in range(steps):
        signals = torch.randn(BATCH, *wanted.shape, device=wanted.device)
        error = wingbeat.convolve(signals, filters, "causal") - wingbeat.convolve(signals, wanted, "causal")
        loss = CHANNELS * error.square().mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        if step in (0, steps - 1):
            print(f"Step {step}: the loss is {loss.item():.3g}")
    return filters.detach()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture")
    parser.add_argument("--length", type=int, default=8192)
    parser.add_argument("--steps", type=int, default=40)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    wanted = resonators(arguments.length, "cuda" if torch.cuda.is_available() else "cpu")
    learnt = train(wanted, arguments.steps)
    figure, rows = pyplot.subplots(CHANNELS, sharex=True)
    for row, taps, truth in zip(rows, learnt.cpu(), wanted.cpu(), strict=True):
        row.plot(taps, label="learnt")
        row.plot(truth, "k:", label="wanted")
    rows[0].legend()
    figure.savefig(arguments.picture)


if __name__ == "__main__":
    main()
