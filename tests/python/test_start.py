"""Plans that run at once, on starter kernels."""

import itertools
import os
import re

import numpy as np
import pytest
import wingbeat
from support import framework, python, to_numpy

NEW_LENGTHS = itertools.count(70)


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    """One for all these tests, so that the emulator compiles each starter once."""
    return str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def _cold(cache, monkeypatch):
    monkeypatch.setenv("WINGBEAT_CACHE_DIR", cache)
    monkeypatch.setenv("WINGBEAT_START", "now")
    wingbeat.clear_plans()
    wingbeat.fft(np.ones(2, np.complex64))


def compiles():
    """The exact kernels in the cache."""
    names = os.listdir(os.environ["WINGBEAT_CACHE_DIR"])
    return sum(bool(re.match(r"(?!starter).*-f32-(sm|emulator)_", name)) for name in names)


def test_a_function_compiles_nothing_for_its_first_result_and_keeps_its_bits(array):
    x = array(np.random.default_rng(1).normal(size=(3, next(NEW_LENGTHS))).astype(np.float32))
    before = compiles()
    first = [to_numpy(function(x)) for function in (wingbeat.fft, wingbeat.rfft, wingbeat.dct)]
    assert compiles() == before
    np.testing.assert_allclose(first[0], np.fft.fft(to_numpy(x)), atol=1e-4)
    wingbeat.finish_compiling()
    assert compiles() > before
    for function, result in zip((wingbeat.fft, wingbeat.rfft, wingbeat.dct), first, strict=True):
        assert to_numpy(function(x)).tobytes() == result.tobytes()


def test_a_plan_waits_unless_it_is_told_to_start_now(monkeypatch):
    monkeypatch.delenv("WINGBEAT_START")
    assert wingbeat.Plan("fft 5 f32").is_compiled
    plan = wingbeat.Plan("convolve 12 f32 via=rfft", start="now")
    assert not plan.is_compiled
    wingbeat.finish_compiling()
    assert plan.is_compiled
    assert wingbeat.Plan("convolve 12 f32 via=rfft", start="now").is_compiled
    assert wingbeat.Plan("fft 6 f32 power", start="now").is_compiled
    with pytest.raises(wingbeat.BadRequestError, match="use compiled or now"):
        wingbeat.Plan("fft 5 f32", start="soon")


def test_the_variable_overrides_the_defaults_but_not_an_option(monkeypatch):
    assert not wingbeat.Plan("fft 7 f32").is_compiled
    assert wingbeat.Plan("fft 9 f32", start="compiled").is_compiled
    monkeypatch.setenv("WINGBEAT_START", "compiled")
    before = compiles()
    wingbeat.fft(np.ones(11, np.complex64))
    assert compiles() == before + 1
    monkeypatch.setenv("WINGBEAT_START", "later")
    with pytest.raises(wingbeat.BadRequestError, match="WINGBEAT_START"):
        wingbeat.fft(np.ones(13, np.complex64))


@pytest.mark.parametrize("delay", [0, 0.1, 0.3])
def test_a_process_may_end_while_it_compiles(delay):
    program = f"""
import time, numpy, wingbeat
for length in (1009, 1013, 1019, 1021, 1031, 1033):
    for _ in range(2):
        wingbeat.fft(numpy.ones(length, "complex64"))
time.sleep({delay})
"""
    done = python("-c", program, WINGBEAT_CACHE="readonly")
    assert (done.returncode, done.stderr) == (0, "")


def test_a_gradient_does_not_import_the_compiler():
    framework("torch")
    program = """
import sys, torch, wingbeat
wingbeat.fft(torch.ones(2, dtype=torch.complex64, requires_grad=True)).real.sum().backward()
print("torch._dynamo" in sys.modules)
"""
    assert python("-c", program).stdout == "False\n"
