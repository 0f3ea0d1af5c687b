"""A program written from 1.0's page on Python."""

import copy

import numpy
import wingbeat
from numpy.testing import assert_allclose, assert_array_equal


def use_functions():
    x = numpy.array([1, 2, 3, 4], "float32")
    assert_array_equal(wingbeat.hadamard(x), [10, -2, -4, 0])
    assert_array_equal(wingbeat.zeta(x, kind="superset"), [10, 6, 7, 4])
    assert_allclose(wingbeat.dct(x, type=2), [20, -6.30864, 0, -0.44834], atol=1e-4)
    assert_allclose(wingbeat.convolve(x, numpy.array([1, 10], "float32"), "full"), [1, 12, 23, 34, 40], atol=1e-4)
    residues = wingbeat.ntt(numpy.arange(4, dtype="uint32"), field="babybear")
    assert residues.dtype == "uint32" and residues.tolist() == [6, 569722814, 2013265919, 1443543103]

    rows = numpy.random.default_rng(0).standard_normal((3, 12))
    assert_allclose(wingbeat.rfft(rows[:, ::2], n=8, norm="ortho"), numpy.fft.rfft(rows[:, ::2], 8, norm="ortho"))
    out = numpy.empty((3, 12), "complex128")
    assert wingbeat.ifft2(rows, out=out) is out
    assert_allclose(out, numpy.fft.ifft2(rows), atol=1e-14)

    hits = wingbeat.plan_cache_info().hits
    wingbeat.hadamard(x)
    assert wingbeat.plan_cache_info().hits == hits + 1
    wingbeat.set_plan_limit(8)
    wingbeat.clear_plans()


def use_plans():
    assert wingbeat.Problem("fft 8 f32 batch=2") == wingbeat.Problem("fft", 8, "f32").replace(batch=2)
    samples = numpy.arange(32, dtype="float32") / 32
    plan = wingbeat.Plan(wingbeat.Problem("rfft", 16, "f32", batch=5, idist=4, window=numpy.hanning(16), power=True))
    frames = numpy.lib.stride_tricks.sliding_window_view(samples, 16)[::4]
    assert plan.output.shape == (5, 9) and plan.output.dtype == "float32"
    assert_allclose(copy.deepcopy(plan)(samples), abs(numpy.fft.rfft(frames * numpy.hanning(16))) ** 2, atol=1e-4)

    x = numpy.array([1, 2, 3, 4], "float32")
    plan = wingbeat.Plan("convolve 4 f32 via=rfft filter=2 mode=full")
    taps = plan.prepare_filter(numpy.array([1, 10], "float32"))
    assert_allclose(plan(x, filter=taps), [1, 12, 23, 34, 40], atol=1e-4)

    plan = wingbeat.Plan("hadamard 4 f32 quantize=i8")
    scales = numpy.empty(plan.scales.shape, plan.scales.dtype)
    assert plan(x, scales=scales).tolist() == [127, -25, -51, 0]
    assert_allclose(scales, 10 / 127, rtol=1e-6)


def catch_errors():
    try:
        wingbeat.Problem("fft 8 f32 sideways")
    except wingbeat.BadRequestError as error:
        assert isinstance(error, wingbeat.Error) and "sideways" in str(error)
    else:
        raise AssertionError("an unknown option was accepted")


use_functions()
use_plans()
catch_errors()
