"""samples=, modes= and centered=, against padding and cropping."""

import numpy as np
import pytest
import scipy.fft
import wingbeat
from by_padding import COSINES, assert_near, draw_extents, draw_sizes, pruned, scattered, spectrum_shape
from support import assert_close, noise, seeds, to_numpy


@pytest.mark.parametrize("seed", seeds(4))
def test_a_random_pruned_problem(seed):
    dice = np.random.default_rng(seed)
    via = str(dice.choice(["fft", "rfft", str(dice.choice(COSINES))]))
    sizes, inverse, norm = (
        draw_sizes(dice, via),
        bool(dice.integers(2)),
        str(dice.choice(["backward", "ortho", "forward"])),
    )
    samples, modes = draw_extents(dice, sizes), draw_extents(dice, spectrum_shape(via, sizes))
    centered, real, batch = via == "fft" and dice.random() < 0.4, str(dice.choice(["float32", "float64"])), 3
    pair = np.result_type(real, "complex64")
    sides = [(samples, pair if via == "fft" else real), (modes, real if via in COSINES else pair)]
    (source, source_dtype), (target, target_dtype) = sides[::-1] if inverse else sides
    x, (idist, *istride) = scattered(dice, (batch, *source), source_dtype)
    y, (odist, *ostride) = scattered(dice, (batch, *target), target_dtype)
    x[...] = noise(x.shape, source_dtype, seed)
    layout = {"batch": batch, "istride": istride, "idist": idist, "ostride": ostride, "odist": odist}
    options = {"samples": samples, "modes": modes, "inverse": inverse, "norm": norm, "centered": centered}
    problem = wingbeat.Problem(via, sizes, f"f{real[-2:]}", **options, **layout)
    assert wingbeat.Problem(str(problem)) == problem
    wingbeat.Plan(problem, start="now" if seed % 4 else "compiled")(x, y)
    # A few results may happen to be far smaller than the rounding errors that all of them share.
    everything = pruned(
        via,
        x.astype(np.result_type(x, float)),
        sizes,
        sizes if inverse else spectrum_shape(via, sizes),
        inverse,
        norm,
        centered,
    )
    expected = pruned(via, x.astype(np.result_type(x, float)), sizes, target, inverse, norm, centered)
    assert_near(y, expected, target_dtype, scale=np.linalg.norm(everything) * (y.size / everything.size) ** 0.5)


def test_the_functions_take_extents(array):
    x = noise((2, 5, 6))
    kept = wingbeat.rfft2(array(x), s=(8, 12), modes=(3, 4))
    assert_close(kept, pruned("rfft", x, (8, 12), (3, 4), False))
    back = wingbeat.irfft2(kept, s=(8, 12), modes=(3, 4), samples=(7, 9))
    assert_close(back, pruned("rfft", to_numpy(kept), (8, 12), (7, 9), True))


def test_centered_is_a_shift_on_both_sides(array):
    x = noise((5, 6), "complex128")
    assert_close(wingbeat.ifft2(array(x), centered=True), np.fft.fftshift(np.fft.ifft2(np.fft.ifftshift(x))))


def test_a_hartley_transforms_lowest_frequencies_are_at_both_ends():
    x = noise((8,))
    whole = np.fft.fft(x).real - np.fft.fft(x).imag
    assert_close(wingbeat.dht(x, modes=5), whole[[0, 1, 2, -2, -1]])
    assert_close(wingbeat.idht(x[:5], n=8), wingbeat.idht(np.pad(x[:5], (0, 3))))


def test_extents_follow_their_axes():
    x = noise((4, 2, 5))
    expected = pruned("dct2", x.transpose(1, 2, 0), (6, 7), (2, 3), False).transpose(2, 0, 1)
    assert_close(wingbeat.dctn(x, s=(6, 7), axes=(2, 0), modes=(2, 3)), expected)


def test_padding_and_conjugating_copy_nothing_and_start_at_once(monkeypatch, tmp_path):
    monkeypatch.setenv("WINGBEAT_RECORD", str(tmp_path / "plans"))
    monkeypatch.setenv("WINGBEAT_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(wingbeat._library.NUMPY, "conform", None)
    names = ("fft2", "ifft2", "rfft2", "irfft2", "hfft2", "ihfft2", "idstn")
    for name in names:
        x = noise((3, 4), "float64" if name in ("rfft2", "ihfft2", "idstn") else "complex128")
        assert_close(getattr(wingbeat, name)(x, s=(5, 9)), getattr(scipy.fft, name)(x, s=(5, 9)))
    problems = (tmp_path / "plans").read_text().splitlines()
    assert [wingbeat.Plan(problem, start="now").is_compiled for problem in problems] == [False] * len(names)


def test_one_kernel_serves_nearby_counts_of_samples():
    plans = [wingbeat.Plan(f"rfft 256 f32 batch=2 samples={samples}", start="now") for samples in (97, 128)]
    assert plans[0].source == plans[1].source
    for plan in plans:
        x = noise(plan.input.shape, "float32")
        assert_close(plan(x), scipy.fft.rfft(x, 256))


@pytest.mark.parametrize(
    ("problem", "cause"),
    [
        ("fft 8x6 f32 samples=4x7", "samples= has 7 for axis 1, whose signal has 6"),
        ("rfft 8 f32 modes=6", "modes= has 6 for axis 0, whose spectrum has 5"),
        ("dct2 8 f32 modes=0", "give 1 to 8"),
        ("fft 8x8 f32 modes=4", "one for each axis"),
        ("fft 8 f32 modes=4 bins=4", "not both"),
        ("fft 8 f32 centered bins=4", "central bins"),
        ("fft 6 f32 pad samples=4", "drop pad"),
        ("fft 8 f32 inplace samples=4", "inplace needs whole lines"),
        ("hadamard 8 f32 samples=4", "does not apply"),
    ],
)
def test_a_bad_problem_names_its_fault(problem, cause):
    with pytest.raises(wingbeat.BadRequestError, match=cause):
        wingbeat.Problem(problem)


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("rfft", {"modes": 4}, r"whole extents, \(3,\)"),
        ("fft2", {"samples": 2}, "one value for each"),
        ("ifft", {"n": 8, "modes": 3}, "what the input holds"),
        ("fft", {"n": 3, "centered": True}, "cannot crop"),
        ("rfft", {"centered": True}, "only to fft"),
    ],
)
def test_a_bad_call_names_its_fault(name, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        getattr(wingbeat, name)(noise((4, 4)), **arguments)
