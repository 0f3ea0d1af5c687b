"""stft and istft, against PyTorch's."""

import numpy as np
import pytest
import wingbeat
from by_padding import assert_near
from support import beyond_ci, converter, framework, noise, seeds, to_numpy

torch = framework("torch")
pytestmark = pytest.mark.filterwarnings("ignore:.*(window was not provided|length of signal is shorter)")


def by_torch(function, x, *arguments, window=None, **options):
    """In double precision."""
    window = None if window is None else torch.tensor(window).double()
    return function(torch.tensor(x.astype(np.result_type(x, float))), *arguments, window=window, **options).numpy()


def draw_frames(dice, real):
    n_fft = int(dice.choice([4, 15, 16, 37, 40, 64, 200, 512]))
    width = n_fft if dice.random() < 0.6 else int(dice.integers(n_fft // 2 + 1, n_fft))
    return {
        "n_fft": n_fft,
        "hop_length": None if dice.random() < 0.2 else int(dice.integers(max(1, width // 8), width // 2 + 1)),
        "win_length": None if width == n_fft else width,
        "window": None if dice.random() < 0.2 else dice.uniform(0.5, 1, width).astype(real),
        "center": bool(dice.integers(2)),
        "normalized": bool(dice.integers(2)),
        "onesided": [None, True, False][dice.integers(3)],
    }


@pytest.mark.parametrize("seed", seeds(1))
def test_a_random_stft(seed):
    dice = np.random.default_rng(seed)
    real = str(dice.choice(["float32", "float64"]))
    pair, options = np.result_type(real, "complex64"), draw_frames(dice, real)
    options["pad_mode"], power = ["reflect", "constant", "replicate", "circular"][seed % 4], [None, 1, 2][seed % 3]
    dtype = pair if not options["onesided"] and dice.random() < 0.3 else real
    x = noise((2, int(dice.integers(options["n_fft"], 6 * options["n_fft"]))), dtype, seed)
    expected = by_torch(torch.stft, x, return_complex=True, **options)
    assert_near(
        wingbeat.stft(x, power=power, **options), abs(expected) ** power if power else expected, real if power else pair
    )


@pytest.mark.parametrize("seed", seeds(1))
def test_a_random_istft(seed):
    dice = np.random.default_rng(seed)
    real = str(dice.choice(["float32", "float64"]))
    options = draw_frames(dice, real)
    n_fft, frames = options["n_fft"], int(dice.integers(3, 90))
    options["center"] |= options["win_length"] is not None
    most = (frames - 1) * (options["hop_length"] or n_fft // 4) + (n_fft if options["win_length"] is None else 0)
    options["length"] = int(dice.integers(1, most + 1)) if seed % 2 else None
    z = noise(
        (2, n_fft if options["onesided"] is False else n_fft // 2 + 1, frames), np.result_type(real, "complex64"), seed
    )
    assert_near(wingbeat.istft(z, **options), by_torch(torch.istft, z, **options), real)


@beyond_ci
def test_there_and_back_with_one_kernel_for_any_length(array, monkeypatch, tmp_path):
    monkeypatch.setenv("WINGBEAT_RECORD", str(tmp_path / "plans"))
    window = array(np.hanning(9)[:8])
    for samples in (21, 40):
        x = noise((2, 1, samples))
        z = wingbeat.stft(array(x), 8, 3, window=window)
        assert_near(
            to_numpy(z)[:, 0],
            by_torch(torch.stft, x[:, 0], 8, 3, window=to_numpy(window), return_complex=True),
            "complex128",
        )
        back = to_numpy(wingbeat.istft(z, 8, 3, window=window, length=samples + 9))
        assert_near(back[..., :samples], x, "float64")
        assert not back[..., -4:].any()
    # The plans differ only in their batch.
    assert (
        len({line.rpartition(" batch=")[2].partition(" ")[2] for line in (tmp_path / "plans").read_text().splitlines()})
        == 2
    )


@pytest.mark.parametrize(
    "mapping", ["[real(3*2)] threads=32", "[real(2*3)]+copy threads=32", "[2|real(3)]|copy threads=32"]
)
@beyond_ci
def test_overlap_add_gives_the_same_sums_in_any_passes(mapping):
    plan = wingbeat.Plan("overlap-add 6x12 f64 hop=5 weighted batch=2", mapping=mapping)
    z, window, signal = noise((2, 6, 7), "complex128"), noise((12,)), np.zeros((2, 37))
    for frame in range(6):
        signal[:, 5 * frame :][:, :12] += np.fft.irfft(z[:, frame]) * window
    envelope = np.pad(window**2, (0, 3)).reshape(3, 5).sum(0)
    assert_near(plan(z, arrays=[window]), signal[:, 10:30].reshape(2, 4, 5) / envelope, "float64")
    with pytest.raises(wingbeat.BadRequestError, match="needs 12 weights"):
        plan(z, arrays=[window[:11]])


def test_a_window_that_cannot_be_inverted(array):
    z, window = array(noise((5, 40), "complex128")), array(np.hanning(9)[:8])
    for options in (
        {"hop_length": 8, "window": window},
        {"center": False, "window": window},
        {"center": False, "win_length": 4},
    ):
        with pytest.raises(ValueError, match="window cannot be inverted"):
            wingbeat.istft(z, 8, **options)


def test_a_window_is_checked_as_it_is_now_however_it_was_written():
    z, window = map(converter("torch"), (noise((5, 8), "complex128"), np.ones(8)))
    first = wingbeat.istft(z, 8, 3, window=window)
    window.data[::3] = 0
    with pytest.raises(ValueError, match="window cannot be inverted"):
        wingbeat.istft(z, 8, 3, window=window)
    window.data[::3] = 1
    assert torch.equal(wingbeat.istft(z, 8, 3, window=window), first)


@pytest.mark.parametrize(
    ("name", "shape", "arguments", "cause"),
    [
        ("stft", (4,), {}, "cannot make 4 samples from a clip of 4"),
        ("stft", (7,), {"center": False}, "must fill a frame"),
        ("stft", (20,), {"window": np.ones(7)}, "one axis of win_length, 8"),
        ("stft", (20,), {"win_length": 9}, "from 1 to n_fft"),
        ("stft", (20,), {"hop_length": 0}, "at least 1"),
        ("stft", (20,), {"onesided": True}, "no one-sided spectrum"),
        ("stft", (20,), {"pad_mode": "wrap"}, "pad_mode must be"),
        ("stft", (20,), {"power": 3}, "None, 1 or 2"),
        ("istft", (6, 3), {}, "must have 5 bins"),
        ("istft", (5,), {}, "bins, frames"),
        ("istft", (5, 1), {"hop_length": 9, "length": 12, "window": np.ones(8)}, "gaps between frames"),
        ("istft", (5, 3), {"length": -1}, "negative"),
    ],
)
def test_a_bad_call_names_its_fault(name, shape, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        getattr(wingbeat, name)(noise(shape, "complex128"), 8, **arguments)
