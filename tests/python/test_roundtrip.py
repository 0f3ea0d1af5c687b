"""Round trips, against NumPy's padding, transforms and cropping."""

import math

import numpy as np
import pytest
import wingbeat
from by_padding import COSINES, assert_near, draw_extents, draw_sizes, pruned, round_trip, scattered, spectrum_shape
from support import beyond_ci, noise, python, seeds, to_numpy
from wingbeat import math as m

# Two transforms, and a product of what the first gave.
ROUNDINGS = 40


def check(function, *fields, array=np.asarray, args=(), **arguments):
    given = [each if np.isscalar(each) else array(each) for each in args]
    actual = wingbeat.roundtrip(function, *map(array, fields), args=given, **arguments)
    expected = round_trip(function, *fields, args=args, **arguments)
    assert isinstance(actual, tuple) == isinstance(expected, tuple)
    for each, wanted in zip(actual, expected, strict=True) if isinstance(actual, tuple) else [(actual, expected)]:
        assert_near(to_numpy(each), wanted, fields[0].dtype, ROUNDINGS)


def mixing(taken, given):
    """Each result depends on two fields and on the point, and every field matters."""

    def function(*values):
        *fields, weight, number = values
        total = sum((place + 1) * field for place, field in enumerate(fields))
        return tuple(total * weight + fields[place % taken] * (number + place) * 8 for place in range(given))

    return function


@pytest.mark.parametrize("seed", seeds(2))
def test_a_random_round_trip(seed):
    dice = np.random.default_rng(seed)
    via = str(dice.choice(["fft", "rfft", "rfft", str(dice.choice([*COSINES, "hadamard"]))]))
    sizes, inverse, norm = (
        draw_sizes(dice, via),
        bool(dice.integers(2)),
        str(dice.choice(["backward", "ortho", "forward"])),
    )
    outer, middle = (spectrum_shape(via, sizes), sizes) if inverse else (sizes, spectrum_shape(via, sizes))
    extents = outer if via == "hadamard" else draw_extents(dice, outer)
    taken, given = (int(dice.choice([1, 1, 2, 3, 5, 12])) for _ in range(2))
    dtype = np.result_type(
        str(dice.choice(["float32", "float64"])),
        "complex64" if via == "fft" or (via == "rfft" and inverse) else "float32",
    )
    fields = [noise((3, *extents), dtype, seed + place) for place in range(taken)]
    weight = noise(tuple(length if dice.random() < 0.8 else 1 for length in (3, *middle)), "float32", seed)
    check(mixing(taken, given), *fields, s=sizes, via=via, inverse=inverse, norm=norm, args=(weight, 1.5))


def cross(a, b, c, x, y, z):
    return b * z - c * y, c * x - a * z, a * y - b * x


@beyond_ci
def test_a_dealiased_cross_product(array):
    fields = [noise((4, 4, 3), "complex128", seed) for seed in range(6)]
    check(cross, *fields, array=array, s=(6, 6, 6), via="rfft", inverse=True)


@beyond_ci
def test_fields_and_arguments_broadcast_and_may_be_views(array):
    f, g = noise((2, 1, 12))[..., ::2], noise((3, 6), seed=1)
    args = (noise((3, 1), "complex64"), np.arange(4) > 0, np.arange(2).reshape(2, 1, 1), 2, 1 - 0.5j)
    check(
        lambda f, g, a, mask, i, n, z: m.where(mask, f * g.conj() * a, z) * (i + n),
        f,
        g,
        array=array,
        s=(6,),
        via="rfft",
        args=args,
    )


def test_every_operation_is_numpys():
    def everything(z, x):
        positive = abs(x) + 0.5
        reals = [
            m.exp(x),
            m.log(positive),
            m.sqrt(positive),
            m.sin(x),
            m.cos(x),
            m.tan(x),
            m.sinh(x),
            m.cosh(x),
            m.tanh(x),
        ]
        reals += [
            m.expm1(x),
            m.log1p(positive),
            m.floor(4 * x),
            m.atan2(x, z.real),
            m.minimum(x, z.imag),
            m.maximum(x, 0),
        ]
        reals += [
            positive**x,
            2**x,
            positive**-3,
            positive**0.5,
            x**0,
            -x,
            +x,
            1 - x,
            np.float64(3) / positive,
            m.angle(z),
        ]
        truths = [(x < 0.1) & (x >= -0.4), (x > 0.5) | (x <= -0.5), ~(z == z.conj()), z != 0, x.imag == 0]
        pairs = [m.exp(z), m.log(z), m.sqrt(z), m.sin(z), m.cos(z), z**5, z**x, x / z, z / 2j, m.where(x, z, 1), abs(z)]
        return tuple(sum(each * (1 + place / 8) for place, each in enumerate(kind)) for kind in (reals, truths, pairs))

    check(everything, noise((9,), "complex128"), s=(9,), norm="ortho", args=(noise((9,), seed=1),))


@beyond_ci
def test_a_complex_divisor_may_be_tiny_or_huge():
    f, g = (noise((2, 9), "complex64", seed) * np.float32([[1e-25], [1e25]]) for seed in range(2))
    check(lambda f, g: f / g, f, g, s=(9,))


def test_the_functions_take_arrays_too_and_keep_their_precision(array):
    x = noise((9,))
    given = array(x)
    np.testing.assert_array_equal(
        to_numpy(m.where(given > 0, m.maximum(given, 0.7), 0.1)), np.where(x > 0, x.clip(0.7), 0.1)
    )


def test_importing_everything_leaves_pythons_math_alone():
    assert "math" not in wingbeat.__all__


def test_numbers_are_launch_arguments():
    x = noise((9,), "complex128")
    wingbeat.clear_plans()
    for gain in (2.0, -0.25):
        assert_near(wingbeat.roundtrip(lambda f, gain: f * gain, x, s=9, args=(gain,)), x * gain, x.dtype)
    assert wingbeat.plan_cache_info().misses == 1


# Each is a way to hold the fields: in the last DFT's registers, in a stage after it, or in a pass of their own.
# Rader's algorithm sets an element of each line aside, so each half needs room for its own fields.
WAYS = [
    ("fft", (8, 12), (5, 7), False, (3, 2), "convolve([2+4]|[3*4]) threads=32"),
    ("rfft", (14,), (14,), False, (1, 3), "convolve([real(rader7(3*2))]) threads=32"),
    ("fft", (64,), (64,), True, (3, 3), "convolve([4^4*4]) threads=32 cluster=4"),
    ("rfft", (48,), (20,), True, (2, 1), "convolve([4|real(3*2)]) threads=32"),
    ("rfft", (6, 8), (6, 8), False, (1, 2), "convolve([real(4)]|[6]|copy) threads=32"),
]


def check_plan(via, sizes, extents, inverse, counts, choose_mapping, dice=None):
    """With dice, the fields lie at random strides."""
    code = f"""WB_INLINE void between(const Value* in, Value* out, const Element& at) {{
      for (int i = 0; i < {counts[1]}; ++i)
        out[i] = in[i % {counts[0]}] * at.pointer<real>(0)[at.offset] + in[{counts[0] - 1}];
    }}"""
    options = {"via": via, "inverse": inverse, "fields": counts, "batch": 3, "modes" if inverse else "samples": extents}
    dtype = "complex128" if via == "fft" or (via == "rfft" and inverse) else "float64"
    sides = []
    for side, count in zip("io", counts):
        arrays, (_, options[f"{side}dist"], *options[f"{side}stride"]) = scattered(dice, (count, 3, *extents), dtype)
        sides.append(list(arrays))
    fields, results = sides
    for seed, field in enumerate(fields):
        field[...] = noise(field.shape, dtype, seed)
    problem = wingbeat.Problem("roundtrip", sizes, "f64", between_code=code, **options)
    weights = noise((3, *(sizes if inverse else spectrum_shape(via, sizes))))
    plan = wingbeat.Plan(problem, mapping=choose_mapping(problem))
    plan(*[arrays if len(arrays) > 1 else arrays[0] for arrays in sides], arrays=[weights])
    expected = round_trip(
        lambda *f: tuple(f[i % counts[0]] * weights + f[-1] for i in range(counts[1])),
        *fields,
        s=sizes,
        via=via,
        inverse=inverse,
    )
    for result, wanted in zip(results, expected, strict=True):
        assert_near(result, wanted, dtype, ROUNDINGS)


@pytest.mark.parametrize(
    ("via", "sizes", "extents", "inverse", "counts", "mapping"),
    [*WAYS[:2], *[pytest.param(*way, marks=beyond_ci) for way in WAYS[2:]]],
)
def test_a_plan_of_several_passes(via, sizes, extents, inverse, counts, mapping):
    check_plan(via, sizes, extents, inverse, counts, lambda problem: mapping)


@pytest.mark.parametrize("seed", seeds(1))
@beyond_ci
def test_a_random_plan_at_random_strides_by_any_candidate(seed):
    dice = np.random.default_rng(seed)
    via, inverse = str(dice.choice(["fft", "rfft", str(dice.choice(COSINES))])), bool(dice.integers(2))
    sizes, counts = draw_sizes(dice, via), [int(dice.choice([1, 2, 3, 7])) for _ in range(2)]
    extents = draw_extents(dice, spectrum_shape(via, sizes) if inverse else sizes)
    check_plan(
        via, sizes, extents, inverse, counts, lambda each: str(dice.choice(wingbeat.Plan(each).candidates())), dice
    )


def test_fields_may_be_the_components_of_one_array(mutable):
    code = "WB_INLINE void between(const Value* in, Value* out, const Element&) { out[0] = in[1]; out[1] = in[0]; }"
    plan = wingbeat.Plan(
        wingbeat.Problem("roundtrip 4 f64 via=hadamard fields=2,2 istride=2 ostride=2", between_code=code)
    )
    x, y = mutable(np.arange(8.0).reshape(4, 2)), mutable(np.zeros((4, 2)))
    plan([x[:, 0], x[:, 1]], [y[:, 0], y[:, 1]])
    assert to_numpy(y).tolist() == to_numpy(x)[:, ::-1].tolist()


@beyond_ci
def test_the_command_stacks_fields_and_the_middle_side_may_be_pruned(tmp_path):
    (tmp_path / "code.cu").write_text("in[0] * in[1] * real(at.position[0] + 1)")
    np.save(tmp_path / "in.npy", x := noise((2, 3, 10)))
    problem = f"roundtrip 10 f64 via=rfft fields=2,1 modes=4 between='{tmp_path}/code.cu'"
    done = python("-m", "wingbeat", "run", problem, str(tmp_path / "in.npy"), str(tmp_path / "out.npy"))
    assert done.returncode == 0, done.stderr
    product = pruned("rfft", x, (10,), (4,), False).prod(0) * np.arange(1, 5)
    assert_near(np.load(tmp_path / "out.npy"), pruned("rfft", product, (10,), (10,), True), "float64", ROUNDINGS)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (
            lambda f: f if abs(f) > 1 else 0,
            r"test_roundtrip.py:\d+, `.*f if abs\(f\) > 1 else 0.*branches on a value.*where",
        ),
        (lambda f: math.exp(f.real), r"`.*math.exp\(f.real\).*use wingbeat.math"),
        (lambda f: np.exp(f), r"`.*np.exp\(f\).*wingbeat.math"),
        (lambda f: f.sum(), r"`.*f.sum\(\).*wingbeat.math"),
        (lambda f: f * np.ones(4), "pass arrays in args="),
        (lambda f: m.where(f > 0, f, 0), "comparison takes real values"),
        (lambda f: (f.real < 1) & f.imag, "brackets"),
        (lambda f, g: f, "missing 1 required"),
    ],
)
def test_what_cannot_be_traced_shows_its_line_and_the_cure(function, cause):
    with pytest.raises(TypeError, match=cause):
        wingbeat.roundtrip(function, noise((4,)), s=4)


@pytest.mark.parametrize(
    ("shapes", "arguments", "cause"),
    [
        ([(5,)], {}, r"extents \(5,\) must be from 1 to those of the signal, \(4,\)"),
        ([(4,)], {"via": "rfft", "inverse": True}, r"those of the spectrum, \(3,\)"),
        ([(4,), (3,)], {}, "fields must match"),
        ([(2, 4), (3, 4)], {}, "do not broadcast"),
        ([(4,)], {"s": (4, 4)}, "has fewer"),
        ([(4,)], {"args": (np.ones(3),)}, "against the middle side"),
        ([(4,)], {"args": (1.0,) * 9}, "may hold 8 arrays"),
        ([(4,)] * 13, {}, "given 13 fields"),
        ([(4,)], {"via": "dct"}, "via must be one of"),
        ([(6,)], {"via": "hadamard", "s": 6}, "power-of-two"),
    ],
)
def test_a_bad_call_names_its_fault(shapes, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        wingbeat.roundtrip(lambda f, *others: f, *map(noise, shapes), **{"s": 4} | arguments)


def test_complex_values_need_a_complex_side():
    with pytest.raises(TypeError, match="middle side is real"):
        wingbeat.roundtrip(lambda f: f * 1j, noise((4,)), s=4, via="dct2")
    with pytest.raises(TypeError, match="takes real fields"):
        wingbeat.roundtrip(lambda f: f, noise((4,), "complex64"), s=4, via="rfft")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("fields=13,1", "1 to 12"),
        ("fields=2", "like 2,1"),
        ("inplace", "cannot be inplace"),
        ("power", "no load or store"),
        ("compute=f64x2", "f32 or f64"),
    ],
)
def test_a_bad_problem_names_its_fault(options, cause):
    with pytest.raises(wingbeat.BadRequestError, match=cause):
        wingbeat.Problem(f"roundtrip 8 f32 via=fft {options}", between_code="value")


def test_a_plan_checks_its_fields():
    code = "WB_INLINE void between(const Value* in, Value* out, const Element&) { out[0] = in[1]; out[1] = in[0]; }"
    plan, x = wingbeat.Plan(wingbeat.Problem("roundtrip 4 f64 via=hadamard fields=2,2", between_code=code)), noise((4,))
    with pytest.raises(ValueError, match="this plan's 2 fields"):
        plan([x])
    with pytest.raises(wingbeat.BadRequestError, match="output field 1 overlaps"):
        plan([x, x], [np.empty(4), x])
    with pytest.raises(wingbeat.BadRequestError, match="needs between="):
        wingbeat.Problem("roundtrip 4 f64 via=fft")
