"""The pickles of 1.0 open whole, and their plans keep their mappings and compute."""

import pathlib
import pickle

import numpy
import wingbeat
from numpy.testing import assert_allclose, assert_array_equal
from wingbeat import Problem

# The very numpy.hanning(64) that was pickled: its last bits differ between versions of NumPy.
WINDOWED = Problem("rfft 64 f32 batch=4 power", window=numpy.load("window-20575138f312af03.npy"))
noise = numpy.random.default_rng(0)


def load(name):
    return pickle.loads(pathlib.Path(name).read_bytes())


def check_problems():
    stored = load("problems.pickle")
    assert len(stored["texts"]) == 169
    for text, problem in stored["texts"].items():
        assert problem == Problem(text), text
    assert stored["typed"] == Problem("fft 6x10 f64 batch=3 inverse norm=ortho")
    assert stored["replaced"] == Problem("fft 8 f32 batch=2 inverse")
    assert stored["window"] == WINDOWED
    assert stored["code"] == Problem(
        "fft 64 f32 batch=4 otype=f32",
        load_code="value * at.scalar<float>(0)",
        store_code="float store(complex<float> value, Element at) { return norm(value) + at.index; }",
    )
    assert stored["files"] == [
        Problem("hadamard 96 f32 batch=4", base="my files/base.npy"),
        Problem("fft 32 f32 batch=4", window="my files/hann.npy"),
        Problem("dct2 64 f32 batch=4", load="my files/gain.txt"),
    ]


def complex_noise(*shape):
    return (noise.uniform(-1, 1, shape) + 1j * noise.uniform(-1, 1, shape)).astype("complex64")


def check_fourier(plan):
    if plan.problem.type == "f16":
        pairs = noise.uniform(-1, 1, plan.input.shape).astype("float16")
        x, y, bound = pairs @ [1, 1j], plan(pairs) @ [1, 1j], 1e-3
    else:
        x = complex_noise(*plan.input.shape)
        y, bound = plan(x), 1e-6
    assert numpy.linalg.norm(y - numpy.fft.fft(x)) < bound * numpy.linalg.norm(y), plan


def check_plans():
    stored = load("plans.pickle")  # Each is the mapping that it was given, or None, and the plan.
    assert len(stored) == 8
    for mapping, plan in stored.values():
        assert plan.origin != "explicit" if mapping is None else (plan.origin, plan.mapping) == ("explicit", mapping)
        if plan.problem.operator == "fft":
            check_fourier(plan)

    _, plan = stored["ntt 16 u32 field=babybear"]
    powers = [pow(440564289, k << 23, 2013265921) for k in range(16)]
    assert_array_equal(plan(numpy.eye(16, dtype="uint32")[1]), powers)
    _, plan = stored["convolve 16 f32 via=fft"]
    x = complex_noise(16)
    assert_allclose(plan(x, filter=numpy.eye(16, dtype="complex64")[3]), numpy.roll(x, 3), atol=1e-5)
    _, plan = stored["window"]
    x = noise.uniform(-1, 1, (4, 64)).astype("float32")
    assert_allclose(plan(x), abs(numpy.fft.rfft(x * numpy.hanning(64))) ** 2, atol=1e-3)


def check_values():
    stored = load("values.pickle")
    assert isinstance(stored["statistics"], wingbeat.Statistics) and stored["statistics"].additions == 4
    assert stored["spec"] == wingbeat.ArraySpec(shape=(4, 64), dtype="complex64", strides=(64, 1))
    assert stored["trial"] == wingbeat.Trial("[8] threads=32", True, 5e-6, 6e-6, "ok", "")
    assert isinstance(stored["cache_info"], wingbeat.PlanCacheInfo) and "hits=0" in repr(stored["cache_info"])
    assert isinstance(stored["error"], wingbeat.BadRequestError) and str(stored["error"]) == "a cause"
    # A model that holds one of the functions is pickled with its name and module.
    assert "rfftn" in stored["functions"]
    for name, function in stored["functions"].items():
        assert function is getattr(wingbeat, name), name


check_problems()
check_plans()
check_values()
