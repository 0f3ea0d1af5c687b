"""Number-theoretic transforms and convolutions of any integers, against sums of Python's."""

import re

import numpy as np
import pytest
import wingbeat
from support import converter, framework, to_numpy
from wingbeat import Plan, Problem

GOLDILOCKS = 2**64 - 2**32 + 1
P32 = 2**32 - 2**20 + 1  # It fits uint32, and not int32.
RNS = (17, 97)


def evaluations(coefficients, root, modulus, count):
    return [sum(int(c) * pow(root, j * k, modulus) for j, c in enumerate(coefficients)) % modulus for k in range(count)]


def transformed(values, modulus):
    return evaluations(values, Problem("ntt", len(values), "u64", modulus=modulus).roots[0], modulus, len(values))


def negacyclic(x, h, modulus):
    full = np.convolve(np.array([int(each) for each in x], object), np.array([int(each) for each in h], object))
    full = np.append(full, [0] * (2 * len(x) - len(full)))
    return ((full[: len(x)] - full[len(x) :]) % modulus).tolist()


def extremes(dtype):
    limits = np.iinfo(dtype)
    return np.array([limits.min, limits.max, limits.min + 1, limits.max // 3], dtype)


def keeps_bits(x):
    return type(x).__module__.startswith(("torch", "jax"))


def unsigned(x):
    x = to_numpy(x)
    return x.view(f"u{x.itemsize}").tolist()


def test_ntt(array):
    result = wingbeat.ntt(array(np.arange(4, dtype="int32")), field="babybear")
    assert to_numpy(result).tolist() == [6, 569722814, 2013265919, 1443543103]


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int32", "uint32", "int64", "uint64"])
@pytest.mark.parametrize("modulus", [97, P32, GOLDILOCKS])
def test_every_word_means_its_value(array, dtype, modulus):
    values = extremes(dtype)
    x = array(values)
    result = wingbeat.ntt(x, modulus=modulus)
    is_raw = keeps_bits(x) and modulus.bit_length() == 8 * values.itemsize
    assert unsigned(result) == transformed(unsigned(values) if is_raw else values, modulus)
    if keeps_bits(x):
        assert (to_numpy(result).dtype.kind == "u") == (dtype in ("uint32", "uint64"))
    else:
        assert to_numpy(result).min() >= 0
    assert values.itemsize < 4 or to_numpy(result).itemsize >= values.itemsize


@pytest.mark.parametrize("dtype", ["int32", "int64"])
@pytest.mark.parametrize(("field", "modulus"), [("ml-dsa", 8380417), ("ml-kem", 3329)])
def test_small_signed_values_in_the_standards_rings(array, dtype, field, modulus):
    x, h = np.random.default_rng(0).integers(-2, 3, (2, 256)).astype(dtype)
    result = to_numpy(wingbeat.ntt(array(x), field=field))
    assert result.dtype == dtype
    assert result.tolist() == wingbeat.ntt((x % modulus).astype("uint32"), field=field).tolist()
    assert to_numpy(wingbeat.convolve(array(x), array(h), field=field)).tolist() == negacyclic(x, h, modulus)


def test_a_result_is_unsigned_where_it_must_be():
    result = wingbeat.ntt([0, 1], field="goldilocks")
    assert (result.dtype, result.tolist()) == (np.uint64, [1, GOLDILOCKS - 1])
    with pytest.raises(TypeError, match="the result is uint64"):
        wingbeat.ntt([0, 1], field="goldilocks", out=np.zeros(2, "int64"))


@pytest.mark.parametrize(
    ("modulus", "first", "second"),
    [
        (GOLDILOCKS, "uint64", "int64"),
        (GOLDILOCKS, "int64", "int32"),
        (GOLDILOCKS, "int8", "uint64"),
        (P32, "int64", "int32"),
        (P32, "int32", "int16"),
        (97, "uint32", "int64"),
        (97, "int32", "uint32"),
    ],
)
def test_a_convolution_converts_by_value(array, modulus, first, second):
    x, h = extremes(first), extremes(second)[:3]
    result = wingbeat.convolve(array(x), array(h), modulus=modulus, negacyclic=True)
    if keeps_bits(result):
        x, h = (unsigned(each) if modulus.bit_length() == 8 * each.itemsize else each for each in (x, h))
    assert unsigned(result) == negacyclic(x, h, modulus)


def test_a_signed_filter_for_unsigned_words():
    result = wingbeat.convolve(np.array([1, 2], "u8"), np.array([1, -1]), "full", field="goldilocks")
    assert result.tolist() == [1, 1, GOLDILOCKS - 2]


@pytest.mark.parametrize("values", [[1, GOLDILOCKS - 1], [-1, 2**63], [2**200, -(2**100)], [np.int8(-1), 2**64]])
def test_pythons_integers_of_any_size(values):
    for x in (values, np.array(values, object)):
        assert wingbeat.ntt(x, field="goldilocks").tolist() == transformed(values, GOLDILOCKS)
    rows = wingbeat.ntt([[values] * 3] * 2, modulus=RNS, modulus_axis=0)
    assert rows.tolist() == [[transformed(values, modulus)] * 3 for modulus in RNS]
    rows = wingbeat.convolve([[values] * 3] * 2, values, modulus=RNS, negacyclic=True, modulus_axis=0)
    assert rows.tolist() == [[negacyclic(values, values, modulus)] * 3 for modulus in RNS]


def test_jax_without_64_bits_is_not_truncated():
    jax = framework("jax")
    x = converter("jax")(np.array([0, 1], "int32"))
    jax.config.update("jax_enable_x64", False)
    try:
        with pytest.raises(TypeError, match="jax_enable_x64"), pytest.warns(UserWarning):
            wingbeat.ntt(x, field="goldilocks")
        with pytest.raises(TypeError, match="jax_enable_x64"):
            Plan("ntt 2 u64 field=goldilocks itype=u32")(x.astype("uint32"))
    finally:
        jax.config.update("jax_enable_x64", True)


def test_a_plan_takes_signed_arrays_by_value(array):
    plan, x, h = Plan("ntt 4 u32 modulus=97"), extremes("int32"), extremes("int32")[::-1].copy()
    for given in (x, x, x.view("uint32"), x):
        assert to_numpy(plan(array(given))).tolist() == transformed(given, 97)
    plan = Plan("convolve 4 u32 via=ntt modulus=97 negacyclic")
    for given in (x, x.view("uint32")):
        for filters in (array(h), plan.prepare_filter(array(h))):
            assert to_numpy(plan(array(given), filter=filters)).tolist() == negacyclic(given, h, 97)


def test_a_plan_never_writes_a_residue_that_a_word_cannot_hold(mutable):
    plan, x = Plan("ntt 2 u64 field=goldilocks"), mutable(np.array([0, -1]))
    if keeps_bits(x):
        assert unsigned(plan(x, x.clone())) == unsigned(plan(x)) == transformed([0, 2**64 - 1], GOLDILOCKS)
        return
    assert plan(x).tolist() == plan(x).tolist() == [GOLDILOCKS - 1, 1]
    for call in (lambda: plan(x, x.copy()), lambda: Plan("ntt 2 u64 field=goldilocks inplace")(x)):
        with pytest.raises(TypeError, match="cannot hold every residue"):
            call()
    assert x.tolist() == [0, -1]


def test_a_plan_that_is_signed_by_name(array):
    plan = Plan("ntt 2 u64 field=goldilocks isigned")
    assert (plan.input.dtype, plan.output.dtype) == ("int64", "uint64")
    assert unsigned(plan(array(np.array([0, -1])))) == [GOLDILOCKS - 1, 1]
    with pytest.raises(TypeError, match="holds int64"):
        plan(array(np.array([0, 1], "uint64")))


def test_ntt_gives_each_row_its_modulus(mutable):
    values = np.arange(24, dtype="int32").reshape(2, 3, 4).transpose(1, 0, 2) % 17
    x = mutable(np.arange(24, dtype="int32").reshape(2, 3, 4) % 17).swapaxes(0, 1)
    result = to_numpy(wingbeat.ntt(x, modulus=[17, 41], root=[2, 3], extend=2))
    assert result.tolist() == [[evaluations(a, 2, 17, 8), evaluations(b, 3, 41, 8)] for a, b in values]


@pytest.mark.parametrize("shape", [(2, 4, 8), (2, 3, 8), (2, 2, 8), (4, 4, 8)])
def test_moduli_among_several_batch_axes_need_their_axis(shape):
    a = np.ones(shape, "uint32")
    with pytest.raises(ValueError, match="modulus_axis="):
        wingbeat.convolve(a, a, modulus=RNS, negacyclic=True)
    with pytest.raises(ValueError, match="modulus_axis="):
        wingbeat.ntt(a, modulus=RNS)


@pytest.mark.parametrize("shape", [(4, 8), (4, 2, 8), (3, 4, 8), (1, 4, 1, 8)])
def test_moduli_take_the_last_batch_axis_where_no_other_fits(shape):
    result = wingbeat.ntt(np.full(shape, 9, "uint32"), modulus=RNS)[..., 0].ravel()
    assert result.tolist() == [72 % 17, 72] * (len(result) // 2)


@pytest.mark.parametrize(("axis", "modulus_axis"), [(2, 0), (2, -2), (1, 0), (0, 2)])
def test_ntt_with_the_moduli_along_any_axis(mutable, axis, modulus_axis):
    values = np.random.default_rng(0).integers(-999, 999, (2, 4, 4), "int32")
    rows = np.moveaxis(values, (modulus_axis, axis), (0, 2))
    expected = [[transformed(row, RNS[place % 2]) for row in plane] for place, plane in enumerate(rows)]
    x = mutable(values)
    for out in (None, x):
        result = to_numpy(wingbeat.ntt(x, axis, modulus=RNS, modulus_axis=modulus_axis, out=out))
        assert np.moveaxis(result, (modulus_axis, axis), (0, 2)).tolist() == expected


@pytest.mark.parametrize("filters", [(3,), (4, 3), (2, 1, 3), (2, 4, 3)])
def test_convolve_with_the_moduli_first(array, filters):
    rng = np.random.default_rng(0)
    x, h = rng.integers(-999, 999, (2, 4, 8), "int32"), rng.integers(-999, 999, filters, "int32")
    result = wingbeat.convolve(array(x), array(h), modulus=RNS, negacyclic=True, modulus_axis=0)
    h = np.broadcast_to(h, (2, 4, 3))
    assert to_numpy(result).tolist() == [[negacyclic(x[i, j], h[i, j], RNS[i]) for j in range(4)] for i in range(2)]


def test_a_wrong_modulus_axis():
    x = np.ones((2, 3, 4), "int32")
    for modulus_axis in (1, 2):
        with pytest.raises(ValueError, match="batch axis with a multiple of 2"):
            wingbeat.ntt(x, modulus=RNS, modulus_axis=modulus_axis)
    with pytest.raises(ValueError, match="no axis 3"):
        wingbeat.ntt(x, modulus=RNS, modulus_axis=3)
    with pytest.raises(ValueError, match="has no moduli"):
        wingbeat.convolve(x, x, modulus_axis=0)


def limbs_of(values):
    return np.array([[value >> 64 * i & 2**64 - 1 for i in range(4)] for value in values], "uint64")


def test_ntt_of_limbs(array):
    problem = Problem("ntt 2 u256 field=bn254")
    (modulus,), (root,) = problem.moduli, problem.roots
    for values in ([modulus - 1, 2**200 + 5], [2**256 - 1, modulus]):
        expected = limbs_of(evaluations(values, root, modulus, 2)).tolist()
        assert to_numpy(wingbeat.ntt(array(limbs_of(values)), field="bn254")).tolist() == expected
    signed = array(limbs_of(values).view("int64"))
    for function in (lambda x: wingbeat.ntt(x, field="bn254"), Plan(problem)):
        small = function(array(limbs_of([0, 1]).view("int64")))
        assert unsigned(small) == limbs_of([1, modulus - 1]).tolist()
        if keeps_bits(signed):
            assert unsigned(function(signed)) == expected
        else:
            assert small.dtype == np.uint64
            with pytest.raises(ValueError, match="limb cannot be negative"):
                function(signed)


def test_limbs_are_asked_for_in_every_wide_field_and_no_other():
    with pytest.raises(wingbeat.BadRequestError) as refusal:
        Problem("ntt 2 u64 field=unknown")
    fields = re.findall(r"([\w-]+), ", str(refusal.value).partition("use one of")[2])
    assert {"babybear", "bn254"} < set(fields)
    for field in fields:
        x = np.zeros((0, 256), "uint64")
        if Problem(f"ntt 256 {'u32' if field.startswith('ml-') else 'u256'} field={field}").moduli[0] < 2**64:
            assert wingbeat.ntt(x, field=field).shape == x.shape
        else:
            with pytest.raises(TypeError, match="four"):
                wingbeat.ntt(x, field=field)


def test_ntt_refusals():
    for x in (np.ones(4), [1, 2.5], np.array([1, 2.0], object)):
        with pytest.raises(TypeError, match="integers"):
            wingbeat.ntt(x, field="babybear")
    with pytest.raises(TypeError, match="moduls"):
        wingbeat.ntt(np.ones(4, "int32"), moduls=17)
    with pytest.raises(wingbeat.BadRequestError, match="prime"):
        wingbeat.ntt(np.ones(4, "int32"), modulus=21)
    with pytest.raises(wingbeat.BadRequestError, match="modulus"):
        wingbeat.ntt(np.ones(4, "int32"))
