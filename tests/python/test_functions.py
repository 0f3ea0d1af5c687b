"""The functions against SciPy and direct sums, for each library's arrays."""

import fractions
import inspect

import numpy as np
import pytest
import scipy.fft
import scipy.linalg
import wingbeat
from support import assert_close, converter, framework, noise, seeds, to_numpy
from wingbeat import _scipy_functions

SHAPE = (3, 4, 6)
CALLS = [
    ("fft", "complex128", {}),
    ("fft", "float64", {"norm": "ortho"}),
    ("ifft", "complex64", {"n": 4, "axis": 0}),
    ("rfft", "float64", {"n": 5}),
    ("irfft", "complex128", {"norm": "forward"}),
    ("hfft", "complex128", {"n": 5}),
    ("ihfft", "float64", {"n": 5}),
    ("fft2", "complex128", {}),
    ("ifftn", "complex128", {"s": (-1, 2), "axes": (2, 0)}),
    ("rfft2", "float64", {"axes": (2, 1)}),
    ("irfftn", "complex128", {"s": (4, 5)}),
    ("hfft2", "complex128", {"s": (4, 5), "norm": "ortho"}),
    ("ihfftn", "float64", {"axes": (2, 1), "norm": "forward"}),
    ("dct", "float64", {}),
    ("idst", "complex128", {"type": 4, "axis": 1, "norm": "ortho"}),
    ("dctn", "float32", {"type": 1, "s": (2, 4), "axes": (0, 1)}),
]


def skip_where_scipy_is_wrong(name, kind):
    """Old versions, such as 1.10, orthogonalise sine transforms of types 2 and 3 at the wrong end."""
    matrix = scipy.fft.dst(np.eye(4), norm="ortho")
    if "dst" in name and kind in (2, 3) and not np.allclose(matrix @ matrix.T, np.eye(4)):
        pytest.skip("this SciPy's orthogonal DST is not orthogonal")


@pytest.mark.parametrize(("name", "dtype", "arguments"), CALLS)
def test_matches_scipy_and_returns_the_callers_kind(array, name, dtype, arguments):
    values = noise(SHAPE, dtype)
    x = array(values)
    y = getattr(wingbeat, name)(x, **arguments)
    assert type(y) is type(x)
    assert_close(y, getattr(scipy.fft, name)(values, **arguments))
    np.testing.assert_array_equal(to_numpy(x), values)


def test_signatures_are_scipys_with_more_keywords():
    shared = [name for name in wingbeat.__all__ if hasattr(scipy.fft, name) and hasattr(_scipy_functions, name)]
    assert len(shared) == 26
    for name in shared:
        ours, theirs = (inspect.signature(getattr(module, name)).parameters for module in (wingbeat, scipy.fft))
        assert [(p.name, p.default) for p in ours.values()] == [
            *((p.name, p.default) for p in theirs.values()),
            ("out", None),
            ("dim", None),
            ("samples", None),
            ("modes", None),
            *([("centered", False)] if "fft" in name else []),
        ]


@pytest.mark.parametrize("name", ["dct", "idct", "dst", "idst"])
@pytest.mark.parametrize("kind", [1, 2])
def test_orthogonalize_is_apart_from_norm(name, kind):
    skip_where_scipy_is_wrong(name, kind)
    x = noise((4,))
    for norm in ("backward", "ortho", "forward"):
        for orthogonalize in (None, False, True):
            arguments = {"type": kind, "norm": norm, "orthogonalize": orthogonalize}
            assert_close(getattr(wingbeat, name)(x, **arguments), getattr(scipy.fft, name)(x, **arguments))


@pytest.mark.parametrize("kind", [2, 3])
def test_orthogonal_sine_transforms_are_orthogonal(kind):
    matrix = wingbeat.dst(np.eye(4), type=kind, norm="ortho")
    assert_close(matrix @ matrix.T, np.eye(4))


VIEWS = {
    "sliced": lambda x: x[1:, ::2, 1:5],
    "transposed": lambda x: x.swapaxes(0, 2),
    "one row": lambda x: x[1, :, 2],
}


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_views(mutable, view):
    values = noise(SHAPE, "complex64")
    x = view(mutable(values))
    assert_close(wingbeat.fft(x), scipy.fft.fft(view(values)))
    assert_close(wingbeat.rfft(x.imag), scipy.fft.rfft(view(values).imag))


@pytest.mark.parametrize("seed", seeds(12))
def test_random_calls_on_random_views(seed):
    rng = np.random.default_rng(seed)
    name = rng.choice(["fftn", "ifftn", "rfftn", "irfftn", "hfftn", "ihfftn", "dctn", "idctn", "dstn", "idstn"])
    rank = rng.integers(1, 5)
    is_real = name in ("rfftn", "ihfftn") or rng.random() < 0.4
    values = noise(rng.integers(3, 8, rank), "float64" if is_real else "complex128", seed)
    order, slices = rng.permutation(rank).tolist(), tuple(slice(None, None, rng.integers(1, 3)) for _ in range(rank))
    axes = rng.permutation(rank)[: rng.integers(1, min(rank, 2) + 1)] - rank * rng.integers(2)
    arguments = {"axes": axes, "norm": rng.choice(["backward", "ortho", "forward"]).item()}
    if rng.random() < 0.6:
        arguments["s"] = rng.integers(2, 7, len(axes))
    if "fft" not in name:
        arguments["type"] = rng.integers(1, 5)
        if arguments["norm"] == "ortho":
            skip_where_scipy_is_wrong(name, arguments["type"])
    expected = getattr(scipy.fft, name)(values[slices].transpose(order), **arguments)
    x = converter("torch")(values)[slices].permute(order)
    out = converter("torch")(np.zeros(expected.shape[::-1], expected.dtype)).permute(*range(rank)[::-1])
    assert_close(getattr(wingbeat, name)(x, **arguments, out=out if seed % 2 else None), expected)


def test_out(mutable):
    values = noise(SHAPE, "complex128")
    expected = scipy.fft.fft(values)
    x, out = mutable(values), mutable(np.zeros_like(values))
    assert wingbeat.fft(x, out=out) is out
    assert_close(out, expected)

    wide = mutable(np.full((3, 4, 12), 7, "complex128"))
    wingbeat.fft(x, out=wide[..., 1::2])
    assert_close(wide[..., 1::2], expected)
    assert (to_numpy(wide)[..., ::2] == 7).all()

    assert_close(wingbeat.fft(x.real, out=out), scipy.fft.fft(values.real))
    assert_close(wingbeat.ihfft(x.real, n=5, out=out[..., :3]), scipy.fft.ihfft(values.real, n=5))
    assert_close(wingbeat.fft(x, out=x), expected)


def test_out_that_overlaps_the_input_in_part(mutable):
    values = noise((4, 4, 6), "complex128")
    both = mutable(values)
    assert_close(wingbeat.fft(both[:3], out=both[1:]), scipy.fft.fft(values[:3]))


def test_a_wrong_out_is_refused_and_left_alone(mutable):
    x = mutable(noise(SHAPE, "complex128"))
    for shape, dtype, error in ((SHAPE, "complex64", TypeError), ((3, 4, 7), "complex128", ValueError)):
        out = mutable(np.ones(shape, dtype))
        with pytest.raises(error, match="out "):
            wingbeat.fft(x, out=out)
        assert (to_numpy(out) == 1).all()
    with pytest.raises(TypeError, match="out must be"):
        wingbeat.fft(x, out=[0])


def test_nothing_to_do(array):
    assert tuple(wingbeat.rfft(array(np.zeros((0, 6)))).shape) == (0, 4)
    assert_close(wingbeat.fftn(array(noise((2,))), axes=()), noise((2,)))


def test_numpy_arrays_as_they_come():
    values = noise(SHAPE, "complex128")
    read_only = values.copy()
    read_only.flags.writeable = False
    misaligned = np.frombuffer(b"." + values.tobytes(), values.dtype, offset=1).reshape(SHAPE)
    record = np.zeros(SHAPE, [("value", "c16"), ("other", "f8")])
    record["value"] = values
    for x in (
        values.astype(">c16"),
        np.asfortranarray(values),
        read_only,
        misaligned,
        record["value"],
        values.tolist(),
    ):
        assert_close(wingbeat.fft(x), scipy.fft.fft(values))
    for x in (
        values[::-1, :, ::-1],
        np.broadcast_to(values[0], SHAPE),
        values.real > 0,
        (9 * values.real).astype("i1"),
    ):
        assert_close(wingbeat.fft(x), scipy.fft.fft(x))
    assert_close(wingbeat.irfftn(values[0, :2, :1]), scipy.fft.irfftn(values[0, :2, :1]))
    assert wingbeat.ifft(values.real.astype("f2"), n=np.int64(4), axis=np.int8(0)).dtype == np.complex64
    with pytest.raises(ValueError, match="read-only"):
        wingbeat.fft(values, out=read_only)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("fft", {"n": 0}),
        ("fft", {"n": 2.5}),
        ("fft", {"axis": 3}),
        ("fft", {"norm": "none"}),
        ("fft", {"plan": 1}),
        ("fftn", {"axes": (0, -3)}),
        ("fftn", {"axes": (3,)}),
        ("fftn", {"s": (1, 1, 1, 1)}),
        ("fftn", {"s": (2, 2), "axes": (0,)}),
        ("fftn", {"s": (2.5,)}),
        ("rfft", {}),
        ("irfftn", {"axes": ()}),
        ("dct", {"type": 5}),
        ("dct", {"type": 2.0}),
        ("fft", {"workers": 0}),
        ("fftn", {"workers": -(2**20)}),
        ("dct", {"workers": 0}),
        ("dstn", {"workers": 1.5}),
    ],
)
def test_bad_arguments_raise_what_scipy_raises(name, arguments):
    x = noise(SHAPE, "complex128")
    with pytest.raises((ValueError, TypeError, IndexError, NotImplementedError)) as theirs:
        getattr(scipy.fft, name)(x, **arguments)
    with pytest.raises(theirs.type):
        getattr(wingbeat, name)(x, **arguments)


def test_what_is_kept_does_not_change_what_an_argument_means():
    x = noise((4, 2), "complex128")
    wingbeat.clear_plans()
    for name, arguments in (("fft", {"n": True}), ("fftn", {"s": (True,), "axes": (False,)}), ("dct", {"n": True})):
        assert_close(getattr(wingbeat, name)(x, **arguments), getattr(scipy.fft, name)(x, **arguments))
    for name, option, good, bad in (
        ("fftn", "s", (2,), (2.0,)),
        ("hadamard", "block", 2, 2.0),
        ("dct", "type", 2, 2.0),
    ):
        getattr(wingbeat, name)(x, **{option: good})
        with pytest.raises((TypeError, ValueError), match="integer"):
            getattr(wingbeat, name)(x, **{option: bad})


def test_a_scale_is_read_at_each_call():
    scale = framework("torch").tensor(2.0)
    assert wingbeat.hadamard(np.ones(2), scale=scale).tolist() == [4, 0]
    assert wingbeat.hadamard(np.ones(2), scale=scale.mul_(2)).tolist() == [8, 0]


def test_an_out_in_the_other_byte_order():
    x = noise(SHAPE, "complex128")
    for name, given in (("fft", x), ("ihfft", x.real), ("irfft", x)):
        expected = getattr(scipy.fft, name)(given)
        out = np.zeros(expected.shape, expected.dtype.newbyteorder())
        assert getattr(wingbeat, name)(given, out=out) is out
        assert_close(out.astype(expected.dtype), expected)


def test_arrays_of_pythons_numbers():
    for values in ([1, 2.5], [2**70, fractions.Fraction(1, 3)], [1, True]):
        x = np.array(values, object)
        assert_close(wingbeat.fft(x), scipy.fft.fft(x))
    assert_close(wingbeat.fft(np.array([1j, fractions.Fraction(1, 2)], object)), scipy.fft.fft([1j, 0.5]))
    assert wingbeat.zeta(np.array([2**60, 1], object)).tolist() == [2**60, 2**60 + 1]


@pytest.mark.parametrize("x", [np.ones(4, np.longdouble), np.array(["a"]), np.array([None])])
def test_other_dtypes_are_refused(x):
    with pytest.raises(TypeError, match="convert it"):
        wingbeat.fft(x)


def test_hadamard(array):
    values, matrix = noise((8, 3)), scipy.linalg.hadamard(8)
    assert_close(wingbeat.hadamard(array(values), 0), matrix @ values)
    assert_close(wingbeat.hadamard(array(values), 0, "ortho", scale=3), 3 * matrix @ values / np.sqrt(8))
    words = np.arange(-4, 4, dtype="int32") ** 3
    np.testing.assert_array_equal(
        to_numpy(wingbeat.hadamard(array(words))), (matrix @ words).astype("int32"), strict=True
    )


def test_hadamard_with_a_base_from_a_file(tmp_path):
    base = scipy.linalg.hadamard(4)[::-1]
    np.save(path := tmp_path / 'a "quoted" Base.npy', base)
    x = noise((8,))
    assert_close(wingbeat.hadamard(x, base=path), np.kron(base, scipy.linalg.hadamard(2)) @ x)


def test_zeta(array):
    values = np.arange(8, dtype="int64") ** 2 - 9
    subsets = np.array([[s & t == t for t in range(8)] for s in range(8)])
    np.testing.assert_array_equal(to_numpy(wingbeat.zeta(array(values))), subsets @ values)
    sums = array(subsets.T @ values)
    np.testing.assert_array_equal(to_numpy(wingbeat.zeta(sums, kind="superset", inverse=True)), values)
