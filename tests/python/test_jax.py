"""JAX's transformations. On the emulator a plan's second run starts a slow compile, so most plans here run once."""

import gc

import numpy as np
import pytest
import scipy.fft
import scipy.linalg
import scipy.signal
import wingbeat
from support import assert_close, converter, framework, needs_gpu, noise, python

jax = framework("jax")
jnp, array = jax.numpy, converter("jax")


def hartley(x, axes, norm=None):
    for axis in axes:
        spectrum = scipy.fft.fft(x, axis=axis, norm=norm)
        x = spectrum.real - spectrum.imag
    return x


def subset_sums(x, inverse=False):
    sets = np.arange(x.shape[-1])
    matrix = (sets[:, None] & sets == sets[:, None]).astype(float)
    return x @ (np.linalg.inv(matrix) if inverse else matrix)


def ntt_by_sums(x, modulus, root):
    length = x.shape[-1]
    matrix = np.array([[pow(root, j * k, modulus) for k in range(length)] for j in range(length)], object)
    return x.astype(object) @ matrix % modulus


REFERENCES = {
    "dht": lambda x: hartley(x, [-1]),
    "idht": lambda x: hartley(x, [-1], "forward"),
    "dhtn": lambda x: hartley(x, [0, 1]),
    "idhtn": lambda x: hartley(x, [0, 1], "forward"),
    "hadamard": lambda x, scale: scale * x @ scipy.linalg.hadamard(x.shape[-1]),
    "zeta": subset_sums,
}
LINEAR = [
    *[(name + rank, "complex128", {}) for name in ("fft", "ifft", "irfft", "hfft") for rank in ("", "2", "n")],
    *[(name + rank, "float64", {}) for name in ("rfft", "ihfft") for rank in ("", "2", "n")],
    *[(name + rank, "float64", {}) for name in ("dct", "idct", "dst", "idst", "dht", "idht") for rank in ("", "n")],
    ("fft", "float64", {"n": 7, "axis": 0, "norm": "ortho"}),
    ("rfft", "float64", {"n": 5, "norm": "forward"}),
    ("irfft2", "complex128", {"s": (6, 5), "axes": (1, 0)}),
    ("dct", "complex128", {"type": 1}),
    ("dst", "float64", {"type": 3, "norm": "ortho", "orthogonalize": False}),
    ("hadamard", "float64", {"scale": 0.3}),
    ("zeta", "float64", {"inverse": True}),
    ("fftshift", "float64", {}),
    ("ifftshift", "float64", {"axes": 0}),
]


def test_the_list_has_every_function_of_arrays():
    functions = {name for name in wingbeat.__all__ if "x" in getattr(getattr(wingbeat, name), "__annotations__", ())}
    assert functions - {case[0] for case in LINEAR} == {"circle", "convolve", "ntt", "stft"}


def paired(first, second):
    """JAX's transposes keep this."""
    return np.sum(np.asarray(first) * np.asarray(second)).real


@pytest.mark.parametrize("cases", [LINEAR[first::4] for first in range(4)], ids=range(4))
def test_jit_scan_vmap_and_both_derivatives(cases):
    """One program for many cases, since XLA takes longer to start a compile than to do it."""
    inputs, tangents, cotangents, expected, expected_pairs = [], [], [], [], []
    for seed, (name, dtype, arguments) in enumerate(cases):
        reference = REFERENCES.get(name) or getattr(scipy.fft, name)
        inputs.append(noise((2, 3, 4), dtype, seed))
        tangents.append(noise((3, 4), dtype, seed + 100))
        expected.append(np.stack([reference(each, **arguments) for each in inputs[-1]]))
        cotangents.append(noise(expected[-1].shape[1:], expected[-1].dtype, seed + 200))
        expected_pairs.append(paired(cotangents[-1], reference(tangents[-1], **arguments)))

    def everything(xs):
        return [getattr(wingbeat, name)(x, **arguments) for (name, _, arguments), x in zip(cases, xs)]

    def scanned(xs):
        return [y[0] for y in jax.lax.scan(lambda _, x: (None, everything(x)), None, [x[None] for x in xs])[1]]

    def program(inputs, tangents, cotangents):
        forward = jax.vmap(lambda xs: jax.jvp(scanned, (tangents,), (xs,))[1])(inputs)
        return forward, jax.vjp(scanned, tangents)[1](cotangents)[0]

    forward, backward = jax.jit(program)(inputs, tangents, cotangents)
    for place, case in enumerate(cases):
        assert_close(forward[place], expected[place])
        assert paired(backward[place], tangents[place]) == pytest.approx(expected_pairs[place], rel=1e-11), case


@pytest.mark.parametrize(
    ("shapes", "dtype", "mode", "correlate"),
    [
        (((2, 3, 5), (2, 1, 3)), "float64", "full", False),
        (((2, 6), (3,)), "complex128", "same", True),
        (((1, 3), (1, 7)), "complex128", "valid", False),
    ],
)
def test_a_convolution_has_derivatives_for_both_arrays(shapes, dtype, mode, correlate):
    def reference(x, h):
        rows = np.broadcast_to(h, x.shape[:-1] + h.shape[-1:]).reshape(-1, h.shape[-1])
        function = scipy.signal.correlate if correlate else scipy.signal.convolve
        results = [function(*pair, mode, method="direct") for pair in zip(x.reshape(len(rows), -1), rows)]
        return np.reshape(results, (*x.shape[:-1], -1))

    def function(x, h):
        return wingbeat.convolve(x, h, mode, correlate=correlate)

    def program(x, h, dh, cotangent):
        return jax.jvp(lambda h: function(x, h), (h,), (dh,))[1], jax.vjp(function, x, h)[1](cotangent)

    x, h, dx, dh = (noise(shapes[seed % 2], dtype, seed) for seed in range(4))
    cotangent = noise(reference(x, h).shape, dtype, 4)
    tangent, (for_x, for_h) = jax.jit(program)(x, h, dh, cotangent)
    assert_close(tangent, reference(x, dh))
    assert paired(for_x, dx) == pytest.approx(paired(cotangent, reference(dx, h)), rel=1e-11)
    assert paired(for_h, dh) == pytest.approx(paired(cotangent, reference(x, dh)), rel=1e-11)


@pytest.mark.parametrize(("axes", "length"), [((1, 0), 4), ((None, 0), 6), ((1, None), 8)])
def test_vmap_of_a_convolution_over_either_array(axes, length):
    x, h = noise((2, 3, length)), noise((3, 2), seed=1)
    given = x[:, 0] if axes[0] is None else x, h[0] if axes[1] is None else h
    x, h = x[:, :1] if axes[0] is None else x, h[:1] if axes[1] is None else h
    expected = np.fft.irfft(np.fft.rfft(x) * np.fft.rfft(h, length)).swapaxes(0, 1)
    assert_close(jax.vmap(wingbeat.convolve, axes)(*map(array, given)), expected)


def test_residues_keep_their_moduli_under_vmap():
    x = np.random.default_rng(0).integers(-99, 99, (2, 3, 5, 4))
    field = {"modulus": (17, 97), "root": (4, 22), "modulus_axis": 0}
    result = jax.jit(jax.vmap(lambda x: wingbeat.ntt(x, **field), 1, 1))(x)
    np.testing.assert_array_equal(result, [ntt_by_sums(x[0], 17, 4), ntt_by_sums(x[1], 97, 22)])
    convolve = jax.jit(lambda x, h: wingbeat.convolve(x, h, modulus=(17, 97), modulus_axis=0))
    product = convolve(x[:, 0], np.array([1, -1]))
    np.testing.assert_array_equal(product, (x[:, 0] - np.roll(x[:, 0], 1, -1)) % np.array([17, 97])[:, None, None])
    with pytest.raises(wingbeat.BadRequestError, match="multiple of 2"):
        jax.vmap(lambda row: wingbeat.ntt(row, modulus=(17, 97)))(array(x[:, 0, 0]))


def test_a_second_derivative_through_a_loop():
    def energy(fft, x):
        end = jax.lax.scan(lambda y, gain: (jnp.sin(gain * fft.fft(y).imag + y), None), x, jnp.array([0.1, 0.2, 0.3]))
        return jnp.sum(end[0] ** 2)

    x, direction = array(noise((5,))), array(noise((5,), seed=1))
    ours, theirs = (
        jax.jit(lambda x, fft=fft: jax.jvp(jax.grad(lambda x: energy(fft, x)), (x,), (direction,)))(x)
        for fft in (wingbeat, jnp.fft)
    )
    np.testing.assert_allclose(ours, theirs, rtol=1e-10)


def test_without_jit():
    x = noise((3,))
    gradient = jax.grad(lambda x: wingbeat.dct(x)[1])(x)
    assert_close(gradient, scipy.fft.dct(np.eye(3))[:, 1])
    with jax.disable_jit():
        assert_close(wingbeat.dst(array(x)), scipy.fft.dst(x))


def test_narrow_and_empty_arrays():
    x = jnp.ones(8, "bfloat16")
    y = wingbeat.hadamard(x)
    assert (y.dtype, y.devices(), y.tolist()) == (x.dtype, x.devices(), [8] + [0] * 7)
    assert jax.eval_shape(wingbeat.rfft, x).dtype == "complex64"
    assert jax.jit(wingbeat.rfft)(jnp.ones((0, 6))).shape == (0, 4)


def test_bad_calls_fail_where_they_are_traced():
    x = jnp.ones(6)
    for function, error, cause in (
        (wingbeat.zeta, wingbeat.BadRequestError, "power"),
        (lambda x: wingbeat.fft(x, axis=1), IndexError, "no axis 1"),
        (lambda x: wingbeat.dct(x, out=x), TypeError, "immutable"),
        (lambda x: wingbeat.convolve(x, np.ones(2)), TypeError, "must be a JAX array"),
        (lambda h: wingbeat.convolve(np.ones(6), h), TypeError, "beside other JAX arrays"),
        (wingbeat.Plan("fft 6 f64 batch=0"), TypeError, "outside jit"),
    ):
        with pytest.raises(error, match=cause):
            jax.eval_shape(lambda x, function=function: function(x), x)


def test_a_failure_to_plan_is_reported(monkeypatch, tmp_path):
    monkeypatch.setenv("WINGBEAT_CACHE", "frozen")
    monkeypatch.setenv("WINGBEAT_CACHE_DIR", str(tmp_path))
    with pytest.raises(jax.errors.JaxRuntimeError, match="frozen"):
        jax.jit(lambda x: wingbeat.dct(x))(jnp.ones(19)).block_until_ready()


def test_a_base_is_the_one_that_was_traced(tmp_path):
    np.save(path := tmp_path / "base.npy", np.array([[1, 1], [1, -1]]))
    x = jnp.array([1.0, 2.0])
    first, backward = jax.vjp(lambda x: wingbeat.hadamard(x, base=path), x)
    np.save(path, np.array([[1, -1], [1, 1]]))
    assert (first.tolist(), wingbeat.hadamard(x, base=path).tolist()) == ([3, -1], [-1, 3])
    with pytest.raises(RuntimeError, match="not the file that the forward pass used"):
        backward(x)


def test_a_base_that_changes_before_one_compile_does_not_reach_another_program(tmp_path):
    np.save(path := tmp_path / "base.npy", first := np.array([[1, 1], [1, -1]]))
    x = jnp.array([1.0, 2.0])
    lowered = jax.jit(lambda x: wingbeat.hadamard(x, base=path)).lower(x)
    np.save(path, np.array([[1, -1], [1, 1]]))
    compiled = lowered.compile()
    np.save(path, first)
    assert (compiled(x).tolist(), wingbeat.hadamard(x, base=path).tolist()) == ([-1, 3], [3, -1])


def test_programs_share_a_plan_which_goes_with_the_last_of_them(tmp_path):
    script = """
import gc, os, jax, wingbeat
x = jax.numpy.ones(13, "float32")
programs = [jax.jit(lambda x: wingbeat.hadamard(x[:4]) + 1), lambda x: wingbeat.hadamard(x[:4])]
# In one write, since a compile in the background logs too.
os.write(2, f"{[program(x).tolist()[0] for program in programs]} dropped".encode())
del programs
wingbeat.clear_plans()
gc.collect()
wingbeat.hadamard(x[:4]).block_until_ready()
"""
    log = python("-c", script, WINGBEAT_LOG="stderr", WINGBEAT_RECORD=str(tmp_path / "problems.txt")).stderr
    assert [part.count("planned 'hadamard 4 f32'") for part in log.split("[5.0, 4.0] dropped")] == [1, 1], log
    assert (tmp_path / "problems.txt").read_text().splitlines()[-1] == "hadamard 4 f32"


def test_plans_start_now_unless_told_otherwise(monkeypatch):
    monkeypatch.delenv("WINGBEAT_START", raising=False)
    assert 'start = "now"' in jax.jit(lambda x: wingbeat.fft(x)).lower(jnp.ones(4)).as_text()
    monkeypatch.setenv("WINGBEAT_START", "compiled")
    assert 'start = "compiled"' in jax.jit(lambda x: wingbeat.fft(x)).lower(jnp.ones(4)).as_text()


def test_the_workspace_is_xlas():
    shape = (2, 2**20)
    compiled = jax.jit(lambda x: wingbeat.fft(x)).lower(jax.ShapeDtypeStruct(shape, "complex128")).compile()
    needed = wingbeat._native.Preview.of(
        wingbeat.Problem("fft 2^20 f64 batch=2")._native, wingbeat._native.Options()
    ).integer(wingbeat._constants.PLAN_WORKSPACE_BYTES)
    assert compiled.memory_analysis().temp_size_in_bytes >= needed > 0


def test_an_older_jax_keeps_its_concrete_arrays(monkeypatch):
    monkeypatch.setattr(jax, "__version_info__", (0, 9, 2))
    monkeypatch.setattr(wingbeat._dispatch, "_entries", {})
    monkeypatch.setattr(wingbeat._dispatch, "goes_through_xla", wingbeat._dispatch.goes_through_xla.__wrapped__)
    assert wingbeat.hadamard(jnp.ones(2)).tolist() == [2, 0]
    with pytest.raises(wingbeat.UnavailableError, match="JAX 0.10 or later"):
        jax.jit(lambda x: wingbeat.hadamard(x))(jnp.ones(2))


@needs_gpu
def test_long_transforms_between_other_kernels_on_xlas_stream():
    def steps(fft, x):
        return jax.lax.fori_loop(0, 20, lambda _, y: fft.irfft2(fft.rfft2(jnp.sin(y)) * 0.9) + x, x)

    x = array(noise((2, 1024, 2048), "float32"))
    ours, theirs = jax.jit(lambda x: steps(wingbeat, x)), jax.jit(lambda x: steps(jnp.fft, x))(x)
    first = ours(x)
    wingbeat.finish_compiling()
    np.testing.assert_array_equal(ours(x), first)
    np.testing.assert_allclose(first, theirs, atol=1e-4)


@needs_gpu
def test_tables_count_against_the_limit_of_kept_plans():
    wingbeat.clear_plans()
    gc.collect()
    wingbeat.fft(jnp.ones(100003, "complex64"))
    assert wingbeat.plan_cache_info().bytes > 100003 * 8
