"""convolve against direct sums."""

import numpy as np
import pytest
import scipy.signal
import wingbeat
from support import TORCH_DEVICE, assert_close, framework, noise, to_numpy


def cyclic(x, h):
    return sum(np.roll(x, j, -1) * h[..., j : j + 1] for j in range(h.shape[-1]))


@pytest.mark.parametrize(("mode", "dtype", "correlate"), [("full", "float64", False), ("same", "complex128", True)])
def test_matches_scipy(array, mode, dtype, correlate):
    x, h = noise((5, 6), dtype), noise((2, 3), dtype, seed=1)
    peer = scipy.signal.correlate if correlate else scipy.signal.convolve
    result = wingbeat.convolve(array(x), array(h), mode, ndim=2, correlate=correlate)
    assert_close(result, peer(x, h, mode, "direct"))


@pytest.mark.parametrize("filters", [(3,), (3, 3), (2, 1, 3), (1, 3, 3)])
def test_filters_broadcast(array, filters):
    x, h = noise((2, 3, 8)), noise(filters, "float32", seed=1)
    assert_close(wingbeat.convolve(array(x), array(h)), cyclic(x, h))


def test_one_signal_meets_a_bank_of_causal_filters(array):
    x, h = noise((2, 1, 5, 6)), noise((3, 7, 2), seed=1)
    expected = [[scipy.signal.convolve(row[0], taps, method="direct")[:5, :6] for taps in h] for row in x]
    assert_close(wingbeat.convolve(array(x), array(h), "causal", ndim=2), np.array(expected))


def test_gradients_go_by_fast_lengths(torch, monkeypatch, tmp_path):
    monkeypatch.setenv("WINGBEAT_RECORD", str(tmp_path / "plans"))
    x, h = (torch.tensor(noise((31,), seed=seed), device=TORCH_DEVICE, requires_grad=True) for seed in range(2))
    wingbeat.convolve(x, h, "causal").sum().backward()
    assert_close(x.grad, h.cumsum(0).flip(0))
    assert_close(h.grad, x.cumsum(0).flip(0))
    plans = [wingbeat.Plan(line) for line in (tmp_path / "plans").read_text().splitlines()]
    assert {plan.prepare_filter(h.detach())._binding[2] for plan in plans} == {32 * 16}


def test_views_and_out(mutable):
    x, h = noise((2, 3, 8)), noise((3, 3), seed=1)
    given = mutable(x)
    assert wingbeat.convolve(given, mutable(h.T.copy()).T, out=given) is given
    assert_close(given, cyclic(x, h))


def test_the_filter_is_the_inputs_kind_of_array():
    torch = framework("torch")
    with pytest.raises(TypeError, match="filter must be a PyTorch array"):
        wingbeat.convolve(torch.ones(4), [1, 2])
    with pytest.raises(TypeError, match="filter must be a NumPy array"):
        wingbeat.convolve([1, 2], torch.ones(2))


def test_integers_promote_as_in_scipy():
    x, h = np.arange(48).reshape(2, 3, 8) + 2**40, noise((3,), "float32")
    assert_close(wingbeat.convolve(x, h, field=None), cyclic(x.astype(float), h))


def test_words_take_the_wider_type():
    narrow, wide = np.array([1, 0], "uint8"), np.array([2**31, 1], "uint32")
    for pair in ((narrow, wide), (wide, narrow)):
        assert wingbeat.convolve(*pair, via="subset-zeta").tolist() == [2**31, 1]
    assert wingbeat.convolve(np.array([-1, 0], "int8"), wide, via="subset-zeta").tolist() == [-(2**31), -1]
    assert wingbeat.convolve(narrow, np.array([2**63, 1], "uint64"), via="subset-zeta").tolist() == [2**63, 1]


def test_exact_products(array):
    x, h = np.array([1, 2, 3, 96], "int32"), np.array([5, 0, 7, 1], "int32")
    full = np.append(np.convolve(x, h), 0)
    result = wingbeat.convolve(array(x), array(h), modulus=97, negacyclic=True)
    np.testing.assert_array_equal(to_numpy(result), (full[:4] - full[4:]) % 97)
    result = wingbeat.convolve(array(x), array(h), via="hadamard")
    np.testing.assert_array_equal(to_numpy(result), [sum(x[i] * h[i ^ k] for i in range(4)) for k in range(4)])


def test_a_plan_prepares_its_filters_once(array):
    x, h = noise((6, 8)), noise((3, 3), seed=1)
    plan = wingbeat.Plan("convolve 8 f64 via=rfft filter=3 filters=3 batch=6")
    prepared = plan.prepare_filter(array(h))
    assert_close(plan(array(x), filter=prepared), cyclic(x, np.tile(h, (2, 1))))
    assert_close(plan(array(x), filter=array(-h)), cyclic(x, np.tile(-h, (2, 1))))
    with pytest.raises(ValueError, match="filter"):
        plan(array(x))
    with pytest.raises(ValueError, match="shape"):
        plan.prepare_filter(array(h[:2]))


@pytest.mark.parametrize(
    ("filter", "arguments", "message"),
    [
        (np.ones((2, 3)), {}, "broadcast"),
        (np.ones(9), {}, "longer"),
        (np.ones(3), {"ndim": 2}, "ndim"),
        (np.ones(3), {"mode": "wrap"}, "mode"),
        (np.ones(3), {"via": "dct2"}, "via must"),
        (np.ones(3, complex), {"via": "rfft"}, "real"),
        (np.ones(3), {"modulus": 97}, "integers"),
    ],
)
def test_refusals(filter, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        wingbeat.convolve(np.ones((3, 8)), filter, **arguments)
