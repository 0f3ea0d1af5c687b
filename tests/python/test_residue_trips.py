"""Round trips by an ntt, against the defining sums in Python's integers."""

import numpy as np
import pytest
import wingbeat
from support import beyond_ci, converter, framework, python, seeds, to_numpy
from wingbeat import math as m

GOLDILOCKS = 2**64 - 2**32 + 1
# The largest of each class of arithmetic or near it, and a tiny one. Each has roots of order 96.
PRIMES = [97, 2013265921, 4294966657, 1125899906842273, 576460752303422881, 9223372036854773953, GOLDILOCKS]


def transformed(x, p, roots, inverse, negacyclic):
    """Along the last axes, which these roots define."""
    for axis, root in zip(range(-len(roots), 0), roots):
        n = x.shape[axis]
        exponents = [[j * (2 * k + 1 if negacyclic else k) for k in range(n)] for j in range(n)]
        matrix = np.array([[pow(root, -e if inverse else e, p) for e in row] for row in exponents], object)
        x = np.moveaxis(np.moveaxis(x, axis, -1) @ (matrix.T * pow(n, -1, p) if inverse else matrix), -1, axis) % p
    return x


def by_sums(function, fields, sizes, p, inverse=False, negacyclic=False, args=()):
    problem = wingbeat.Problem("ntt", sizes, "u256" if p >> 64 else "u64", modulus=p, negacyclic=negacyclic)
    roots = np.array(problem.roots, object).ravel().tolist()
    values = [transformed(np.array(field, object), p, roots, inverse, negacyclic) for field in fields]
    returned = function(*values, *[np.array(each, object) for each in args])
    return [transformed(each % p, p, roots, not inverse, negacyclic) for each in returned]


def words(dice, shape, dtype):
    """Of any size and sign."""
    return dice.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


@pytest.mark.parametrize("seed", seeds(1))
def test_a_random_round_trip_of_residues(seed):
    dice = np.random.default_rng(seed)
    moduli = [PRIMES[place] for place in dice.choice(len(PRIMES), dice.choice([1, 1, 2]), replace=False)]
    sizes = tuple(int(dice.choice([1, 2, 3, 8, 12, 16, 48])) for _ in range(dice.integers(1, 3)))
    options = {"inverse": bool(dice.integers(2)), "negacyclic": bool(dice.integers(2))}
    taken, given = (int(dice.choice([1, 2, 3, 12])) for _ in range(2))
    dtype = str(dice.choice(["int32", "uint32", "int64", "uint64"]))
    fields = [words(dice, (2, *sizes), dtype) for _ in range(taken)]
    weights, number = words(dice, sizes, str(dice.choice(["int8", "int64", "uint64"]))), -(2**62) - seed

    def function(*values):
        *own, weight, gain = values
        total = sum((place - 3) * field for place, field in enumerate(own))
        return tuple(total * weight - own[place % taken] ** 3 * (gain + place) for place in range(given))

    results = wingbeat.roundtrip(
        function, *fields, s=sizes, via="ntt", modulus=moduli, args=(weights, number), **options
    )
    for row in range(2):
        own = [field[row] for field in fields]
        expected = by_sums(function, own, sizes, moduli[row % len(moduli)], args=(weights, number), **options)
        assert [result[row].tolist() for result in results] == [each.tolist() for each in expected]


@beyond_ci
def test_a_quotient_of_polynomials(array):
    """Fermat's power inverts a residue."""
    x, h = np.array([3, 1, 4, 96], "int32"), np.array([5, 0, 7, 1], "int32")
    options = {"modulus": 97, "negacyclic": True}
    product = wingbeat.convolve(array(x), array(h), **options)
    quotient = wingbeat.roundtrip(
        lambda f, g: m.where(g == 0, 0, f * g**95), product, array(h), s=4, via="ntt", **options
    )
    assert to_numpy(quotient).tolist() == x.tolist()


@beyond_ci
def test_the_command_takes_wide_residues_and_any_passes(tmp_path):
    p = wingbeat.Problem("ntt 8 u256 field=bn254").moduli[0]
    fields = [[pow(3 + field, 500 + j, p) for j in range(8)] for field in range(2)]
    limbs = [[[value >> 64 * limb & 2**64 - 1 for limb in range(4)] for value in field] for field in fields]
    np.save(tmp_path / "in.npy", np.array(limbs, "uint64"))
    (tmp_path / "code.cu").write_text("in[0] * in[1] - 5 * in[1] + at.position[0] - 3")
    problem = f"roundtrip 8 u256 via=ntt modulus={p} fields=2,1 between='{tmp_path}/code.cu'"
    files = [str(tmp_path / name) for name in ("in.npy", "out.npy")]
    done = python("-m", "wingbeat", "run", problem, *files, "--mapping", "convolve([2+4]*copy) threads=32")
    assert done.returncode == 0, done.stderr
    (expected,) = by_sums(lambda f, g: [f * g - 5 * g + np.arange(8).astype(object) - 3], fields, (8,), p)
    assert [sum(int(limb) << 64 * i for i, limb in enumerate(each)) for each in np.load(files[1])] == expected.tolist()


@pytest.mark.parametrize(
    ("function", "arguments", "cause"),
    [
        (lambda f, g: f / g, {}, r"`.*f / g.*residues take only"),
        (lambda f, g: f * 0.5, {}, r"`.*f \* 0.5.*only integers"),
        (lambda f, g, a: f, {"args": (0.5,)}, "only integers"),
        (lambda f, g, a: f, {"args": (np.ones(4),)}, "must be integers"),
        (lambda f, g: f, {"s": 8}, "whole fields"),
        (lambda f, g: f, {"modulus": (97, 193)}, "last batch axis"),
        (lambda f, g: f, {"modulus": None, "field": "bn254"}, "up to 64 bits"),
        (lambda f, g: f, {"modulus": None, "field": "ml-dsa"}, "use convolve"),
        (lambda f, g: f, {"modulus": None}, "needs a prime"),
        (lambda f, g: f, {"via": "fft"}, "'modulus' with via='fft'"),
    ],
)
def test_a_bad_call_names_its_fault(function, arguments, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        wingbeat.roundtrip(function, np.arange(4), np.arange(4), **{"s": 4, "via": "ntt", "modulus": 97} | arguments)


def test_fields_agree_on_what_their_top_bit_means():
    signed, unsigned = np.array([-1, 2], "int64"), np.array([2**63, 1], "uint64")
    with pytest.raises(TypeError, match="one dtype"):
        wingbeat.roundtrip(lambda f, g: f, signed, unsigned, s=2, via="ntt", modulus=97)
    plan = wingbeat.Plan(wingbeat.Problem("roundtrip 2 u64 via=ntt modulus=97 fields=2,1", between_code="in[1]"))
    assert plan([signed, signed]).tolist() == [96, 2]
    with pytest.raises(TypeError, match="all signed or all unsigned"):
        plan([signed, unsigned])


@beyond_ci
def test_residues_go_through_compilers_and_vmap(torch):
    def product(x, h, number):
        return wingbeat.roundtrip(lambda f, g, n: f * g * n - 1, x, h, s=4, via="ntt", modulus=97, args=(number,))

    x, h = np.arange(8).reshape(2, 4), np.array([5, -1, 7, 1])
    expected = product(x, h, -3).tolist()
    tensors = [converter("torch")(each) for each in (x, h)]
    assert torch.compile(product, fullgraph=True, backend="aot_eager")(*tensors, -3).tolist() == expected
    assert torch.vmap(product, (0, None, None))(*tensors, -3).tolist() == expected
    assert framework("jax").jit(product)(*map(converter("jax"), (x, h)), -3).tolist() == expected
