"""The Python examples, at small sizes. They need matplotlib, so only the release check names this file."""

import re
from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot
from support import framework, python

framework("torch")
EXAMPLES = Path(__file__).parents[2] / "tools/examples"


@pytest.fixture
def run(tmp_path):
    """Gives the numbers that an example printed, and its picture's brightness."""

    def run(name, *arguments):
        done = python(str(EXAMPLES / f"{name}.py"), str(tmp_path / "picture.png"), *arguments)
        assert done.returncode == 0, done.stderr
        numbers = [float(word) for word in re.findall(r"\d[\d.]*(?:e[-+]\d+)?", done.stdout)]
        return numbers, pyplot.imread(tmp_path / "picture.png")[..., :3].mean(-1)

    return run


def test_a_flow_without_viscosity_moves_and_keeps_its_energy(run):
    _, before = run("turbulence", "--highest=15", "--steps=0")
    (energy,), after = run("turbulence", "--highest=15", "--steps=20", "--viscosity=0")
    assert energy == pytest.approx(1, abs=1e-3)
    assert abs(after - before).mean() > 0.02


def test_a_siren_is_loudest_in_the_band_of_its_pitch(run):
    shape, picture = run("whisper_features")
    assert shape == [80, 300]
    # It swings between 400 and 800 Hz, and the bands below 1 kHz are 37.2 Hz apart.
    np.testing.assert_allclose(picture[::-1, [50, 100]].argmax(0) + 1, np.array([400, 800]) / 37.2, atol=1)


def test_the_layer_learns_its_filters(run):
    (_, first, _, last), picture = run("long_convolution", "--length=128")
    assert last < first / 1000
    assert picture.min() < picture.max()
