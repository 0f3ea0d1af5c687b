"""Whole jobs under each framework's gradients, vmap, compiler and graphs. Other files check their plain values."""

import numpy as np
import pytest
import wingbeat
from by_padding import assert_near
from support import TORCH_DEVICE, beyond_ci, converter, framework, needs_gpu, noise, to_numpy
from wingbeat import math as m

REAL, COMPLEX = "float64", "complex128"


def mix(f, g, weight, gain):
    # The first branch is NaN where it is passed over, and the second infinite.
    chosen = m.where(weight > 0, m.sqrt(weight) * f, g * gain / (weight <= 0))
    return m.sin(f * g) * weight + chosen, f


# A function of arrays, and each array's shape and dtype. Windows are shifted to keep them away from zero.
JOBS = {
    "pruned": (lambda x: wingbeat.irfft2(x, s=(4, 6), modes=(3, 2), samples=(2, 5)), [((3, 2), COMPLEX)]),
    "cosine": (lambda x: wingbeat.dct(x, n=6, modes=2), [((4,), REAL)]),
    "centered": (lambda x: wingbeat.fft(x, n=6, modes=3, centered=True), [((5,), COMPLEX)]),
    "causal": (lambda x, h: wingbeat.convolve(x, h, "causal"), [((2, 1, 5), REAL), ((2, 7), REAL)]),
    "roundtrip": (
        lambda f, g, w: wingbeat.roundtrip(mix, f, g, s=(6,), via="rfft", inverse=True, args=(w, 0.5))[0],
        [((2, 3), COMPLEX), ((3,), COMPLEX), ((6,), REAL)],
    ),
    "stft": (lambda x, w: wingbeat.stft(x, 4, 3, window=w, power=2), [((9,), REAL), ((4,), REAL)]),
    "istft": (lambda z, w: wingbeat.istft(z, 4, 3, window=w + 2), [((3, 3), COMPLEX), ((4,), REAL)]),
}
IN_CI = ("pruned", "roundtrip")
each_job = pytest.mark.parametrize(
    ("job", "kinds"),
    [pytest.param(*job, id=name, marks=() if name in IN_CI else beyond_ci) for name, job in JOBS.items()],
)


def arrays_of(kinds, seed=0):
    return [noise(shape, dtype, seed + place) for place, (shape, dtype) in enumerate(kinds)]


def assert_same(actual, expected):
    assert_near(to_numpy(actual), to_numpy(expected), to_numpy(expected).dtype, 100)


def tensors_of(torch, kinds, seed=0):
    return [torch.tensor(x, device=TORCH_DEVICE, requires_grad=True) for x in arrays_of(kinds, seed)]


@each_job
def test_gradcheck(torch, job, kinds):
    assert torch.autograd.gradcheck(job, tensors_of(torch, kinds), check_forward_ad=True, fast_mode=True)
    assert torch.autograd.gradgradcheck(job, tensors_of(torch, kinds), fast_mode=True)


@each_job
def test_pytorchs_vmap(torch, job, kinds):
    (first, *others), (second, *_) = tensors_of(torch, kinds), tensors_of(torch, kinds, 5)
    mapped = torch.vmap(job, in_dims=(-1, *[None] * len(others)))(torch.stack([first, second], -1), *others)
    assert_same(mapped, torch.stack([job(first, *others), job(second, *others)]))


@each_job
def test_it_compiles_whole_with_its_gradients(torch, job, kinds):
    def total(*arrays):
        return job(*arrays).abs().sum()

    torch.compiler.reset()
    leaves = tensors_of(torch, kinds)
    compiled, eager = torch.compile(total, fullgraph=True, backend="aot_eager")(*leaves), total(*leaves)
    assert_same(compiled, eager)
    for pair in zip(torch.autograd.grad(compiled, leaves), torch.autograd.grad(eager, leaves), strict=True):
        assert_same(*pair)


@beyond_ci
def test_a_compiled_round_trip_follows_its_numbers_and_compiles_again_only_for_constants(torch):
    def scaled(x, constant, number):
        return wingbeat.roundtrip(lambda f, number: f * constant * number, x, s=x.shape, args=(number,))

    compiled, x = torch.compile(scaled, fullgraph=True, backend="aot_eager"), converter("torch")(noise((4,), COMPLEX))
    for constant, number in ((2.0, 0.5), (3.0, 0.1), (2.0, 0.2)):
        assert_same(compiled(x, constant, number), x * constant * number)
    with torch.compiler.set_stance("fail_on_recompile"):
        assert_same(compiled(x, 2.0, 0.3), x * 0.6)


@each_job
def test_jaxs_jit_vmap_and_gradient(job, kinds):
    jax, convert = framework("jax"), converter("jax")
    given, steps = arrays_of(kinds), arrays_of(kinds, 5)

    def loss(*arrays):
        return (abs(job(*arrays)) ** 2).sum()

    def program(arrays, other):
        pair = jax.numpy.stack([arrays[0], other])
        return jax.vmap(lambda first: job(first, *arrays[1:]))(pair), jax.grad(lambda each: loss(*each))(arrays)

    mapped, gradients = jax.jit(program)([convert(x) for x in given], convert(steps[0]))
    assert_same(mapped, np.stack([job(*given), job(steps[0], *given[1:])]))
    after, before = (loss(*[x + size * step for x, step in zip(given, steps)]) for size in (1e-6, -1e-6))
    slope = sum((to_numpy(gradient) * step).sum().real for gradient, step in zip(gradients, steps))
    assert slope == pytest.approx((after - before) / 2e-6, rel=1e-6)


@beyond_ci
def test_jaxs_programs_count_among_the_kept_plans():
    convert = converter("jax")
    wingbeat.clear_plans()
    for samples in (9, 10, 9):
        wingbeat.stft(convert(noise((samples,))), 4, 3, window=convert(noise((4,))), power=2)
    assert wingbeat.plan_cache_info().size == 2


@needs_gpu
@each_job
def test_a_graph_replays_on_new_values(torch, job, kinds):
    given, graph = [x.detach() for x in tensors_of(torch, kinds)], torch.cuda.CUDAGraph()
    job(*given)
    wingbeat.finish_compiling()
    with torch.cuda.graph(graph):
        result = job(*given)
    for array, values in zip(given, tensors_of(torch, kinds, 5)):
        array.copy_(values.detach())
    graph.replay()
    assert_same(result, job(*given))
