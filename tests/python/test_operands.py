"""Plans with stored types, code and records of their own."""

import dataclasses
import pathlib
import pickle
import re

import numpy as np
import pytest
import scipy.fft
import scipy.linalg
import wingbeat
from support import TORCH_DEVICE, assert_close, framework, noise, to_numpy
from wingbeat import Plan, Problem

STATISTICS_HEADER = pathlib.Path(__file__).parents[2] / "include/wingbeat/statistics.h"


def test_a_window_and_another_stored_type(array):
    x, window = (noise((3, 8)) * 999).astype("int16"), np.hanning(8)
    problem = Problem("rfft", 8, "f32", itype="i16", window=window, power=True).replace(batch=3)
    plan = Plan(pickle.loads(pickle.dumps(problem)))
    assert plan.problem == problem != Problem("rfft 8 f32 itype=i16 power batch=3", window=1 - window)
    assert_close(plan(array(x)), (abs(scipy.fft.rfft(x * window)) ** 2).astype("float32"))


def test_a_window_from_any_library(array):
    window = np.hanning(8)
    assert Problem("rfft 8 f64", window=array(window)) == Problem("rfft 8 f64", window=window)


def test_a_window_that_numpy_cannot_read(torch):
    window = torch.tensor([0.5, 2], dtype=torch.bfloat16, device=TORCH_DEVICE)
    assert Problem("fft 2 f32", window=window) == Problem("fft 2 f32", window=[0.5, 2])
    with pytest.raises(wingbeat.BadRequestError, match="gradient"):
        Problem("fft 2 f32", window=window.requires_grad_())


def test_a_stored_type_is_not_read_with_another_sign():
    plan = Plan("hadamard 2 f64 itype=i32")
    assert plan(np.array([-1, 3], "int32")).tolist() == [2, -4]
    with pytest.raises(TypeError, match="holds int32, not uint32"):
        plan(np.array([2**31, 0], "uint32"))


def test_code_takes_arguments_and_scalars(mutable):
    code = "value * at.pointer<const double>(0)[at.index] * at.scalar<double>(0)"
    plan = Plan(Problem("dct2 8 f64", load_code=code))
    x, gains = noise((8,)), noise((8,), seed=1)
    result = plan(mutable(x), arrays=[mutable(gains)], scalars=[np.float64(3)])
    assert_close(result, scipy.fft.dct(3 * gains * x))
    with pytest.raises(TypeError, match="must tell its type"):
        plan(mutable(x), arrays=[mutable(gains)], scalars=[3.0])
    with pytest.raises(wingbeat.BadRequestError):
        plan(mutable(x))


def test_code_with_no_buffers(mutable):
    store = "void store(float value, Element at) { at.pointer<float>(0)[at.index] = value; }"
    plan = Plan(Problem("hadamard 4 f32 itype=none otype=none", load_code="float(at.index)", store_code=store))
    target = mutable(np.zeros(4, "float32"))
    assert plan(None, arrays=[target]) is plan.input is plan.output is None
    assert target.tolist() == [6, -2, -4, 0]
    for unwritable in (np.frombuffer(bytes(16), "float32"), np.zeros(4, ">f4")):
        with pytest.raises(ValueError, match="wrote to an argument"):
            plan(None, arrays=[unwritable])
        assert not unwritable.any()


def test_a_mistake_in_code():
    with pytest.raises(wingbeat.CompilationError, match="load.cu"):
        Plan(Problem("fft 2 f32", load_code="value * unknown"))


def test_quantizing_fills_the_scales(mutable):
    plan = Plan("hadamard 8 f32 batch=2 quantize=i8 group=4")
    x, scales = noise((2, 8), "float32"), mutable(np.zeros(plan.scales.shape, plan.scales.dtype))
    result, exact = to_numpy(plan(mutable(x), scales=scales)), x @ scipy.linalg.hadamard(8)
    steps = to_numpy(scales).repeat(4, axis=1)
    assert result.dtype == np.int8
    assert (abs(result * steps - exact) <= 0.501 * steps).all()


def test_double_words_take_a_last_axis(array):
    x = noise((8,))
    high = x.astype("float32")
    limbs = np.stack([high, (x - high).astype("float32")], axis=-1)
    result = to_numpy(Plan("rfft 8 f32x2")(array(limbs)))
    assert result.shape == (5, 2, 2)
    np.testing.assert_allclose(result.astype(float).sum(-1) @ [1, 1j], scipy.fft.rfft(x), atol=1e-13)


def test_pairs_of_halves():
    torch = framework("torch")
    pairs = torch.tensor([[1, 0], [2, 1]], dtype=torch.float16, device=TORCH_DEVICE)
    plan = Plan("fft 2 f16")
    assert plan(pairs).tolist() == [[3, 1], [-1, -1]]
    assert torch.view_as_real(plan(torch.view_as_complex(pairs))).equal(plan(pairs))


def test_statistics(mutable):
    record = mutable(np.zeros(32, "int64"))
    with pytest.raises(ValueError, match="no filled record"):
        wingbeat.Statistics.read(record)
    Plan("hadamard 8 f32 instrument")(mutable(np.ones(8, "float32")), statistics=record)
    statistics = wingbeat.Statistics.read(record)
    assert statistics.additions + statistics.subtractions == 24
    assert (statistics.result_exponents[1], statistics.limb_gaps) == (3, None)


@pytest.mark.skipif(not STATISTICS_HEADER.exists(), reason="needs the source tree")
def test_statistics_has_the_headers_fields():
    record = STATISTICS_HEADER.read_text().partition("typedef struct wingbeat_statistics")[2]
    names = [field.name for field in dataclasses.fields(wingbeat.Statistics)]
    assert re.findall(r"(?:long long|wingbeat_range) (\w+);", record) == ["version", *names]
