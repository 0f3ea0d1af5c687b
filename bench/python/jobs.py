"""Times whole jobs against the eager PyTorch programs that do the same, at full size and at a small one.

It prints a Markdown table, checks every result against PyTorch's, and fails if a target is missed.
"""

import argparse
import itertools
import statistics
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import torch
import wingbeat
from against_torch import device_seconds

Program = Callable[[], Sequence[Any]]
Programs = tuple[Program, Program]  # Wingbeat's, and PyTorch's.
Shape = tuple[int, ...]

DEVICE = "cuda"
ROUNDS = 11
TOLERANCES = {torch.bfloat16: 1e-2, torch.float32: 1e-5, torch.float64: 1e-13}


def noise(*shape: Any, dtype: Any = torch.float32) -> Any:
    return torch.randn(*shape, dtype=dtype, device=DEVICE)


def corners(modes: Shape, whole: Shape) -> Iterator[tuple[tuple[Any, ...], tuple[Any, ...]]]:
    """Each block of the lowest modes of the last axes: its index among them, and in the whole spectrum."""
    halves = [
        [(slice(kept // 2), slice(kept // 2)), (slice(kept // 2, kept), slice(size - kept // 2, size))]
        if kept < size
        else [(slice(None), slice(None))]
        for kept, size in zip(modes, whole, strict=True)
    ]
    for block in itertools.product(*halves):
        yield (..., *[own for own, _ in block]), (..., *[other for _, other in block])


def padded(spectrum: Any, whole: Shape, room: Any = None) -> Any:
    """Into `room`, if it is given."""
    room = spectrum.new_zeros(spectrum.shape[: -len(whole)] + whole) if room is None else room
    for own, other in corners(spectrum.shape[-len(whole) :], whole):
        room[other] = spectrum[own]
    return room


def truncated(spectrum: Any, modes: Shape) -> Any:
    kept = spectrum.new_empty(spectrum.shape[: -len(modes)] + modes)
    for own, other in corners(modes, spectrum.shape[-len(modes) :]):
        kept[own] = spectrum[other]
    return kept


def cross(a: Any, b: Any, c: Any, x: Any, y: Any, z: Any) -> tuple[Any, ...]:
    return b * z - c * y, c * x - a * z, a * y - b * x


def cross_product(n: int) -> Programs:
    grid, bins = (3 * n // 2,) * 3, n // 2 + 1

    def forward(field: Any) -> Any:
        return truncated(torch.fft.rfftn(field)[..., :bins], (n, n, bins))

    def backward(spectrum: Any) -> Any:
        room = spectrum.new_zeros((*grid[:2], grid[2] // 2 + 1))
        padded(spectrum, (*grid[:2], bins), room[..., :bins])
        return torch.fft.irfftn(room, grid)

    spectra = [forward(noise(grid)) for _ in range(6)]
    for spectrum in spectra:  # These modes lack their conjugates, and cuFFT defines no result for that.
        spectrum[n // 2] = spectrum[:, n // 2] = 0
    return (
        lambda: wingbeat.roundtrip(cross, *spectra, s=grid, via="rfft", inverse=True),
        lambda: [forward(field) for field in cross(*map(backward, spectra))],
    )


def plane_waves(bands: int, n: int) -> Programs:
    grid, axes = (2 * n,) * 3, (1, 2, 3)
    waves, potential = noise(bands, n, n, n, dtype=torch.complex128), noise(grid, dtype=torch.float64)

    def theirs() -> list[Any]:
        return [
            truncated(torch.fft.fftn(torch.fft.ifftn(padded(waves, grid), dim=axes) * potential, dim=axes), (n,) * 3)
        ]

    return lambda: [wingbeat.roundtrip(lambda f, v: f * v, waves, args=(potential,), s=grid, inverse=True)], theirs


def poisson(n: int) -> Programs:
    charge, green = noise(n, n, n), torch.fft.rfftn(noise(n, n, n)).abs().contiguous()
    return (
        lambda: [wingbeat.roundtrip(lambda f, g: f * g, charge, args=(green,), s=(n, n, n), via="rfft")],
        lambda: [torch.fft.irfftn(torch.fft.rfftn(charge) * green, (n, n, n))],
    )


def phase_correlation(*shape: int) -> Programs:
    first, second = noise(shape), noise(shape)

    def phases(f: Any, g: Any) -> Any:
        product = f * g.conj()
        return product / (abs(product) + 1e-6)

    return (
        lambda: [wingbeat.roundtrip(phases, first, second, s=shape[1:], via="rfft")],
        lambda: [torch.fft.irfft2(phases(torch.fft.rfft2(first), torch.fft.rfft2(second)), shape[1:])],
    )


def neural_operator(batch: int, n: int) -> Programs:
    x, modes = noise(batch, n, n), (n // 4, n // 8)
    x -= x.mean(-1, keepdim=True)  # Else a mode of column 0 lacks its conjugate, and cuFFT defines no result for that.

    def ours() -> list[Any]:
        kept = wingbeat.rfft2(x, modes=modes)
        return [kept, wingbeat.irfft2(kept, s=(n, n), modes=modes)]

    def theirs() -> list[Any]:
        kept = truncated(torch.fft.fft(torch.fft.rfft(x)[..., : modes[1]], dim=1), modes)
        return [kept, torch.fft.irfft(torch.fft.ifft(padded(kept, (n, modes[1])), dim=1), n)]

    return ours, theirs


def spectrogram(*shape: int) -> Programs:
    x, window = noise(shape), torch.hann_window(400, device=DEVICE)
    return (
        lambda: [wingbeat.stft(x, 400, 160, window=window, power=2)],
        lambda: [torch.stft(x, 400, 160, window=window, return_complex=True).abs() ** 2],
    )


def inverse_stft(*shape: int) -> Programs:
    window = torch.hann_window(1024, device=DEVICE)
    z = torch.stft(noise(shape), 1024, 256, window=window, return_complex=True)
    return lambda: [wingbeat.istft(z, 1024, 256, window=window)], lambda: [torch.istft(z, 1024, 256, window=window)]


def long_convolution(*shape: int) -> Programs:
    x, h, gradient = (noise(each, dtype=torch.bfloat16) for each in (shape, shape[1:], shape))
    leaves, doubled = (x.requires_grad_(), h.requires_grad_()), [2 * length for length in shape[2:]]
    if len(doubled) == 1:
        doubled = [1 << (doubled[0] - 1).bit_length()]

    def with_gradients(y: Any) -> list[Any]:
        return [y.detach(), *torch.autograd.grad(y, leaves, gradient)]

    def theirs() -> list[Any]:
        full = torch.fft.irfftn(torch.fft.rfftn(x.float(), doubled) * torch.fft.rfftn(h.float(), doubled), doubled)
        return with_gradients(full[tuple(map(slice, shape))].bfloat16())

    return lambda: with_gradients(wingbeat.convolve(x, h, "causal", ndim=len(doubled))), theirs


def centred_images(*shape: int) -> Programs:
    x, axes = noise(shape, dtype=torch.complex64), (1, 2)
    return (
        lambda: [wingbeat.ifft2(x, centered=True)],
        lambda: [torch.fft.fftshift(torch.fft.ifft2(torch.fft.ifftshift(x, axes)), axes)],
    )


class Job(NamedTuple):
    name: str
    make: Callable[..., Programs]
    full: Shape
    small: Shape
    target: float  # At full size, PyTorch's time over Wingbeat's. At the small one it is 1.
    memory_target: float = float("inf")  # At full size, Wingbeat's peak over PyTorch's.


JOBS = [
    Job("Dealiased cross product", cross_product, (256,), (32,), 3.8, 0.6),
    Job("Plane waves", plane_waves, (32, 48), (4, 12), 5.0),
    Job("Poisson solve", poisson, (192,), (32,), 2.6),
    Job("Phase correlation", phase_correlation, (16, 1080, 1920), (1, 128, 128), 4.5),
    Job("Neural operator's transforms", neural_operator, (1024, 256), (8, 64), 4.5),
    Job("Power spectrogram", spectrogram, (64, 480000), (1, 16000), 7.0),
    Job("Inverse STFT", inverse_stft, (64, 480000), (1, 16000), 5.5),
    Job("Long convolution", long_convolution, (8, 768, 8192), (2, 16, 256), 5.0),
    Job("Long convolution, odd", long_convolution, (8, 768, 8191), (2, 16, 255), 5.0),
    Job("Long convolution, two axes", long_convolution, (8, 768, 64, 64), (2, 16, 16, 16), 6.0),
    Job("Centred images", centred_images, (240, 640, 372), (2, 64, 60), 4.4),
]


def agree(programs: Programs) -> bool:
    return all(
        ours.shape == theirs.shape and bool((ours - theirs).norm() <= TOLERANCES[theirs.real.dtype] * theirs.norm())
        for ours, theirs in zip(programs[0](), programs[1](), strict=True)
    )


def peak_bytes(program: Program) -> int:
    """With the inputs."""
    torch.cuda.reset_peak_memory_stats()
    program()
    return int(torch.cuda.max_memory_allocated())


def report(job: Job, sizes: Shape, target: float, memory_target: float) -> bool:
    programs = job.make(*sizes)
    programs[0]()
    wingbeat.finish_compiling()
    is_right = agree(programs)
    samples = [[device_seconds(lambda run: run(), program) for program in programs] for _ in range(2 + ROUNDS)]
    ours, theirs = (statistics.median(column) for column in zip(*samples[2:], strict=True))
    memory = peak_bytes(programs[0]) / peak_bytes(programs[1])
    verdict = "wrong" if not is_right else "met" if theirs / ours >= target and memory <= memory_target else "missed"
    figures = f"{ours * 1e3:.3f} | {theirs * 1e3:.3f} | {theirs / ours:.2f} | {target} | {memory:.2f}"
    print(f"| {job.name} | {', '.join(map(str, sizes))} | {figures} | {verdict} |", flush=True)
    return verdict == "met"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the jobs with one of these in their name")
    words = parser.parse_args().words or [""]
    torch.manual_seed(0)
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}\n")
    print("| Job | Sizes | Wingbeat, ms | PyTorch, ms | Speed-up | Target | Share of its memory | Result |")
    print("|---" * 8 + "|")
    jobs = [job for job in JOBS if any(word.lower() in job.name.lower() for word in words)]
    met = [report(job, job.full, job.target, job.memory_target) for job in jobs]
    met += [report(job, job.small, 1.0, float("inf")) for job in jobs]
    return 0 if met and all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
