"""Decaying turbulence in a periodic square, by the pseudo-spectral method. It draws the vorticity.

The advection term is one round trip: four spectra are padded, transformed, multiplied and truncated again.
"""

import argparse
import math
from typing import Any

import torch
import wingbeat
from matplotlib import pyplot


class Flow:
    """Its state is the vorticity's modes up to the wavenumber `highest`."""

    def __init__(self, highest: int, viscosity: float, device: str) -> None:
        self.grid = (wingbeat.next_fast_len(3 * highest + 1, real=True),) * 2  # Products then have no aliases.
        self.ky = wingbeat.fftfreq(2 * highest + 1, 1 / (2 * highest + 1), xp=torch, device=device).float()[:, None]
        self.kx = torch.arange(highest + 1, device=device)
        self.squares = (self.kx**2 + self.ky**2).clamp(min=1)
        self.damping = viscosity * self.squares
        noise = torch.randn(self.grid, generator=torch.Generator().manual_seed(0)).to(device)
        eddies = (
            wingbeat.rfft2(noise, modes=self.squares.shape) * self.squares * (-self.squares * 32 / highest**2).exp()
        )
        eddies[0, 0] = 0
        self.state = eddies / math.sqrt(self.energy(eddies))

    def energy(self, state: Any) -> float:
        twins = torch.where(self.kx == 0, 1, 2)
        return float((twins * state.abs() ** 2 / self.squares).sum() / 2)

    def rate(self, state: Any) -> Any:
        dx, dy = 1j * self.kx * state, 1j * self.ky * state
        fields = (dy / self.squares, -dx / self.squares, dx, dy)
        advection = wingbeat.roundtrip(
            lambda u, v, dx, dy: u * dx + v * dy, *fields, s=self.grid, via="rfft", inverse=True, norm="forward"
        )
        return -advection - self.damping * state

    def advance(self, steps: int) -> None:
        dt = 0.5 / self.grid[0]
        for _ in range(steps):
            stage = self.state
            for divisor in (4, 3, 2, 1):  # Jameson's Runge-Kutta scheme.
                stage = self.state + dt / divisor * self.rate(stage)
            self.state = stage

    def vorticity(self) -> Any:
        return wingbeat.irfft2(self.state, s=self.grid, modes=self.state.shape, norm="forward")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture")
    parser.add_argument("--highest", type=int, default=170, help="the highest wavenumber")
    parser.add_argument("--steps", type=int, default=2000)
    parser.add_argument("--viscosity", type=float, default=3e-4)
    arguments = parser.parse_args()
    flow = Flow(arguments.highest, arguments.viscosity, "cuda" if torch.cuda.is_available() else "cpu")
    flow.advance(arguments.steps)
    print(f"{flow.energy(flow.state):.4f} of the energy is left")
    vorticity = flow.vorticity().cpu()
    limit = 3 * float(vorticity.std())
    pyplot.imsave(arguments.picture, vorticity, cmap="RdBu_r", vmin=-limit, vmax=limit)


if __name__ == "__main__":
    main()
