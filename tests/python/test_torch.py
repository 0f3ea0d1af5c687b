"""Gradients, the custom operator and torch.compile."""

import numpy as np
import pytest
import wingbeat
from support import TORCH_DEVICE, assert_close, beyond_ci, framework, noise, python

torch = framework("torch")


def tensor(shape, dtype="float64", seed=0):
    return torch.tensor(noise(shape, dtype, seed), device=TORCH_DEVICE, requires_grad=True)


def gradcheck(function, *inputs):
    assert torch.autograd.gradcheck(function, inputs, check_forward_ad=True)
    assert torch.autograd.gradgradcheck(function, inputs, fast_mode=True)


@pytest.mark.parametrize(
    ("name", "shape", "dtype", "arguments"),
    [
        ("fft", (4,), "complex128", {}),
        ("fft", (3,), "float64", {"n": 4, "norm": "ortho"}),
        ("ifft2", (2, 3), "complex128", {"norm": "forward"}),
        ("rfft", (4,), "float64", {}),
        ("rfft", (5,), "float64", {"norm": "ortho"}),
        ("irfft", (3,), "complex128", {}),
        ("irfft", (3,), "complex128", {"n": 5, "norm": "forward"}),
        ("hfft", (3,), "complex128", {}),
        ("ihfft", (5,), "float64", {}),
        ("rfft2", (4, 3), "float64", {"axes": (1, 0)}),
        ("irfft2", (3, 3), "complex128", {"axes": (1, 0)}),
        ("dctn", (2, 3), "float64", {}),
        ("dht", (6,), "float64", {}),
        ("dht", (3,), "complex128", {"n": 5, "norm": "ortho"}),
        ("idht", (6,), "float64", {"norm": "forward"}),
        ("dhtn", (2, 3), "float64", {"norm": "forward"}),
        ("idhtn", (2, 3), "float64", {}),
        ("hadamard", (12,), "float64", {"scale": 0.3}),
        ("hadamard", (12,), "float64", {"inverse": True, "norm": "ortho"}),
        ("zeta", (4,), "float64", {}),
        ("zeta", (4,), "float64", {"kind": "superset", "inverse": True}),
    ],
)
def test_gradcheck(name, shape, dtype, arguments):
    gradcheck(lambda x: getattr(wingbeat, name)(x, **arguments), tensor(shape, dtype))


@pytest.mark.parametrize("name", ["dct", "idct", "dst", "idst"])
@pytest.mark.parametrize("kind", [1, 2, 3, 4])
def test_gradcheck_of_cosines_and_sines(name, kind):
    for norm, orthogonalize in (("backward", None), ("ortho", None), ("ortho", False), ("forward", True)):
        arguments = {"type": kind, "norm": norm, "orthogonalize": orthogonalize}
        assert torch.autograd.gradcheck(lambda x, a=arguments: getattr(wingbeat, name)(x, **a), tensor((4,)))


@pytest.mark.parametrize(
    ("shapes", "dtype", "arguments"),
    [
        (((2, 4), (2,)), "float64", {}),
        (((4,), (4,)), "complex128", {"mode": "full"}),
        (((4,), (4,)), "complex128", {"mode": "same", "correlate": True}),
        (((3,), (5,)), "float64", {"mode": "valid"}),
        (((4,), (4,)), "float64", {"via": "subset-zeta"}),
    ],
)
def test_gradcheck_of_convolutions(shapes, dtype, arguments):
    x, h = tensor(shapes[0], dtype), tensor(shapes[1], dtype, seed=1)
    gradcheck(lambda x, h: wingbeat.convolve(x, h, **arguments), x, h)


@pytest.mark.parametrize("dimensions", [(0, 0), (None, 0), (0, None)])
def test_vmap_of_convolutions(dimensions):
    x, h = tensor((3, 2, 4)).detach(), tensor((3, 2), seed=1).detach()
    x, h = (each if dimension == 0 else each[:1].expand_as(each) for each, dimension in zip((x, h), dimensions))
    given = [each if dimension == 0 else each[0] for each, dimension in zip((x, h), dimensions)]
    expected = torch.fft.irfft(torch.fft.rfft(x) * torch.fft.rfft(h, 4)[:, None])
    assert_close(torch.vmap(wingbeat.convolve, in_dims=dimensions)(*given), expected)


def test_an_8_bit_float_is_not_convolved_as_an_integer():
    x = torch.tensor([1, 2], dtype=torch.int32, device=TORCH_DEVICE)
    h = torch.tensor([0.5, 0.25], device=TORCH_DEVICE).to(torch.float8_e4m3fn)
    assert wingbeat.convolve(x, h, via="hadamard").tolist() == wingbeat.convolve(h, x, via="hadamard").tolist() == [1, 1.25]


def test_out_is_checked_alike_when_traced():
    x = tensor((4,)).detach()
    for call in (lambda f: f(x), lambda f: torch.vmap(f)(x[None])):
        with pytest.raises(TypeError, match="out holds"):
            call(lambda x: wingbeat.hadamard(x, out=torch.empty_like(x, dtype=torch.float32)))


def test_torch_func():
    x = tensor((4,)).detach()
    for derivative in (torch.func.jacrev, torch.func.jacfwd):
        assert_close(derivative(lambda x: wingbeat.rfft(x).abs())(x), derivative(lambda x: torch.fft.rfft(x).abs())(x))
    columns = tensor((4, 3)).detach()
    assert_close(torch.vmap(wingbeat.rfft, in_dims=1)(columns), torch.fft.rfft(columns.T))


def test_lazy_zero_gradients_and_batched_ones():
    x = tensor((4,))
    assert torch.autograd.grad(wingbeat.hadamard(x).sgn().sum(), x)[0].tolist() == [0] * 4
    jacobians = [torch.autograd.functional.jacobian(wingbeat.dct, x, vectorize=each) for each in (True, False)]
    assert_close(*jacobians)


@pytest.mark.filterwarnings("ignore")
def test_a_plan_is_never_traced_as_a_constant():
    plan, x = wingbeat.Plan("hadamard 4 f64"), tensor((4,)).detach()
    expected = plan(2 * x)
    with pytest.raises(RuntimeError, match="cannot be traced"):
        torch.jit.trace(lambda x: plan(x) + 0, x)
    with pytest.raises(RuntimeError, match="cannot be traced"):
        torch.vmap(plan)(x[None])
    with torch.autograd.forward_ad.dual_level(), pytest.raises(RuntimeError, match="gradient"):
        plan(torch.autograd.forward_ad.make_dual(x, x))
    compiled = torch.compile(lambda x: plan(x + x), backend="eager")
    compiled(-x)
    assert compiled(x).equal(expected)


@beyond_ci
@pytest.mark.parametrize("dynamic", [None, True])
def test_a_compiled_scale_may_be_a_symbol(dynamic):
    def rotate(x, gain):
        return wingbeat.hadamard(x, scale=gain * x.shape[-1] ** -0.5)

    torch.compiler.reset()
    compiled = torch.compile(rotate, fullgraph=True, dynamic=dynamic, backend="aot_eager")
    for length, gain in ((4, 2.0), (8, 3.0), (4, 0.5)):
        x = tensor((length,))
        assert_close(compiled(x, gain), gain * wingbeat.hadamard(x, norm="ortho"))


def test_lazy_conjugates_and_negatives():
    x = tensor((4,), "complex128").detach().conj()
    assert_close(wingbeat.fft(x), torch.fft.fft(x))
    assert_close(wingbeat.rfft(x.imag), torch.fft.rfft(x.imag))


def test_dtypes_follow_pytorch():
    x = torch.arange(4, device=TORCH_DEVICE)
    assert wingbeat.fft(x).dtype == torch.complex64
    assert wingbeat.rfft(x.bfloat16()).dtype == torch.complex64
    assert torch.view_as_real(wingbeat.rfft(x.half())).tolist() == [[6, 0], [-2, 2], [-2, 0]]
    assert wingbeat.hadamard(x.bfloat16()).equal(torch.tensor([6, -2, -4, 0], device=TORCH_DEVICE).bfloat16())
    assert wingbeat.zeta(x.half()).dtype == torch.float32
    assert wingbeat.zeta(wingbeat.fft(x.half())).tolist() == [6, 4 + 2j, 4, 0]
    assert wingbeat.rfft(torch.empty(5, 6, device="meta")).shape == (5, 4)


def test_a_gradient_is_never_lost_silently():
    x = tensor((4,), "complex128")
    with pytest.raises(RuntimeError, match="gradient"):
        wingbeat.fft(x, out=torch.empty_like(x.detach()))
    with pytest.raises(RuntimeError, match="gradient"):
        wingbeat.Plan("fft 4 f64")(x)
    saved = torch.ones_like(x.detach())
    loss = (x * saved).abs().sum()
    wingbeat.fft(x.detach(), out=saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_the_operator_meets_pytorchs_rules():
    wingbeat.fft(tensor((4,), "complex128"))
    # Exported models hold these, so a new one goes last and has a default.
    names = " ".join(each.name for each in torch.ops.wingbeat.transform.default._schema.arguments)
    first = "x filters operator axes lengths inverse norm options orthogonalize has_limbs mode correlates scale"
    assert names == f"{first} modulus_axis sizes keeps_modes skips"
    step = ("rfft", [-1], [3], False, "ortho", "", False, False, "", False, 1.0)
    torch.library.opcheck(torch.ops.wingbeat.transform, (tensor((4,)), None, *step))


def model(x, fft):
    spectrum = fft.rfft(x * 2, n=x.shape[-1] + 1, norm="ortho")
    return fft.irfft(spectrum * spectrum).sin()


@pytest.mark.parametrize("dynamic", [False, True])
def test_compiles_whole_with_its_gradient(dynamic):
    torch.compiler.reset()
    compiled = torch.compile(model, fullgraph=True, dynamic=dynamic, backend="aot_eager")
    for length in (3, 4):
        x = tensor((length,))
        ours, theirs = compiled(x, wingbeat), model(x, torch.fft)
        assert_close(ours, theirs)
        assert_close(*(torch.autograd.grad(y.sum(), x)[0] for y in (ours, theirs)))


@beyond_ci
def test_the_very_first_call_may_be_compiled():
    script = f"""
import torch, wingbeat
torch._dynamo.config.error_on_recompile = True
compiled = torch.compile(lambda x: wingbeat.rfft(x).real, fullgraph=True, backend="eager")
x = torch.ones(4, dtype=torch.float64, device={TORCH_DEVICE!r})
print(compiled(x).tolist(), wingbeat.rfft(x).real.tolist() == compiled(x).tolist())
"""
    result = python("-c", script)
    assert result.stdout == "[4.0, 0.0, 0.0] True\n", result.stderr


@pytest.mark.filterwarnings("ignore")
def test_tracing_and_export_record_the_operator():
    class Model(torch.nn.Module):
        def forward(self, x):
            return wingbeat.irfft(wingbeat.rfft(x).square())

    example, x = tensor((4,)).detach(), tensor((4,), seed=1).detach()
    for recorded in (torch.jit.trace(Model(), example), torch.export.export(Model(), (example,)).module()):
        assert_close(recorded(x), torch.fft.irfft(torch.fft.rfft(x).square()))
    with torch.inference_mode():
        assert_close(wingbeat.rfft(x, out=torch.empty_like(torch.fft.rfft(x))), torch.fft.rfft(x))


def test_every_function_compiles_whole():
    def everything(x, words):
        y = wingbeat.hadamard(wingbeat.dct(wingbeat.zeta(x), norm="ortho"), norm="ortho", scale=0.5)
        y = wingbeat.convolve(wingbeat.hfft(wingbeat.ihfftn(y, s=[4])), wingbeat.dht(x))
        return y, wingbeat.ntt(words, field="babybear")

    x, words = tensor((4,)), torch.arange(4, dtype=torch.int32, device=TORCH_DEVICE)
    compiled, eager = torch.compile(everything, fullgraph=True)(x, words), everything(x, words)
    assert_close(compiled[0], eager[0])
    assert compiled[1].equal(eager[1])
    assert_close(*(torch.autograd.grad(y[0].square().sum(), x)[0] for y in (compiled, eager)))


@pytest.mark.parametrize("dynamic", [False, True])
def test_residues_compile_whole(dynamic):
    def products(x, h):
        return wingbeat.convolve(wingbeat.ntt(x, modulus=(17, 97), modulus_axis=0), h, modulus=(17, 97), modulus_axis=0)

    torch.compiler.reset()
    x = torch.arange(-12, 12, device=TORCH_DEVICE).reshape(2, 3, 4)
    h = torch.tensor([1, -1], dtype=torch.int8, device=TORCH_DEVICE)
    assert torch.compile(products, fullgraph=True, dynamic=dynamic, backend="aot_eager")(x, h).equal(products(x, h))


def test_a_gradient_never_uses_another_base(tmp_path):
    np.save(path := tmp_path / "base.npy", np.array([[1, 1], [1, -1]]))
    y = wingbeat.hadamard(tensor((4,)), base=path).sum()
    y.backward(retain_graph=True)
    np.save(path, np.array([[1, -1], [1, 1]]))
    with pytest.raises(RuntimeError, match="not the file that the forward pass used"):
        y.backward()


def test_old_versions():
    """They are imitated by taking away what they lack."""
    script = """
import numpy, torch, torch._dynamo, wingbeat
recent = torch.compiler.is_dynamo_compiling
del torch.compiler.is_dynamo_compiling, torch._library.custom_ops.CustomOpDef.register_vmap
print(wingbeat.hadamard(numpy.ones(2)), wingbeat.Plan("hadamard 2 f64")(numpy.ones(2)))
x = torch.ones(2, dtype=torch.float64, requires_grad=True)
for version, oldest in (("2.1.2", "2.3"), ("2.3.0", "2.4")):
    torch.__version__ = version
    try:
        wingbeat.hadamard(x)
    except wingbeat.UnavailableError as error:
        print(f"PyTorch {oldest} or later" in str(error))
with torch.no_grad():
    print(wingbeat.hadamard(x).tolist())
torch.__version__, torch.compiler.is_dynamo_compiling = "2.4.1+cu121", recent
wingbeat.hadamard(x).sum().backward()
print(x.grad.tolist())
"""
    result = python("-c", script)
    assert result.stdout == "[2. 0.] [2. 0.]\nTrue\nTrue\n[2.0, 0.0]\n[2.0, 0.0]\n", result.stderr


@pytest.mark.filterwarnings("ignore")
def test_a_repeated_call_notices_all_that_differs():
    """Each of these has the shape of an earlier call, whose shortcut it must not take."""
    from torch.fx.experimental.proxy_tensor import make_fx

    x = tensor((2, 2), "complex128")
    plain = x.detach()
    for given in (plain, x, plain.conj(), x.conj(), plain.T, x.T, x.real, plain.conj().imag, torch.nn.Parameter(plain)):
        for _ in range(2):
            y = wingbeat.hadamard(given)
            assert_close(y, torch.stack([given[:, 0] + given[:, 1], given[:, 0] - given[:, 1]], 1))
            assert y.requires_grad == given.requires_grad
    for mode in (torch.no_grad, torch.inference_mode):
        with mode():
            assert not wingbeat.hadamard(x).requires_grad
    assert wingbeat.hadamard(plain.to("meta")).is_meta
    assert_close(torch.vmap(wingbeat.hadamard)(plain[None])[0], wingbeat.hadamard(plain))
    assert "wingbeat::transform" in str(torch.jit.trace(lambda x: wingbeat.hadamard(x), plain).graph)
    assert "wingbeat.transform" in make_fx(lambda x: wingbeat.hadamard(x))(plain).code


def tracers():
    from torch.fx.experimental.proxy_tensor import make_fx

    return {
        "pre_dispatch": lambda f, x: make_fx(f, pre_dispatch=True)(x),
        "symbolic": lambda f, x: make_fx(f, tracing_mode="symbolic", pre_dispatch=True, _allow_non_fake_inputs=True)(x),
        "functionalize": lambda f, x: make_fx(torch.func.functionalize(f))(x),
        "linearize": lambda f, x: torch.func.linearize(f, x)[1],
    }


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("tracer", list(tracers()))
def test_no_tracer_takes_a_result_for_a_constant(tracer):
    """Each function is linear, and has just left its shortcuts."""
    leaf, example, x = tensor((4,)), tensor((4,), seed=1).detach(), tensor((4,), seed=2).detach()
    bare, weighted, signal = wingbeat.hadamard(leaf), wingbeat.dct(leaf), leaf.detach()
    plan = wingbeat.Plan("hadamard 4 f64")
    for function in (
        lambda x: wingbeat.hadamard(x),
        lambda x: wingbeat.hadamard(x, out=torch.empty_like(x)),
        lambda x: wingbeat.convolve(signal, x),
        lambda x: torch.autograd.grad(bare, leaf, x, retain_graph=True)[0],
        lambda x: torch.autograd.grad(weighted, leaf, x, retain_graph=True)[0],
    ):
        expected = function(x)
        assert_close(tracers()[tracer](function, example)(x), expected)
    with pytest.raises(RuntimeError, match="a Plan"):
        tracers()[tracer](lambda x: plan(x), example)


def test_symbolic_tracing_is_refused_with_advice():
    with pytest.raises(TypeError, match=r"torch\.fx\.wrap"):
        torch.fx.symbolic_trace(lambda x: wingbeat.fft(x))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["fft", "rfft"])
def test_a_repeated_backward_pass_notices_all_that_differs(name):
    x = tensor((4,), "complex128" if name == "fft" else "float64")
    ours, theirs = (getattr(module, name)(x) for module in (wingbeat, torch.fft))
    gradients = tensor((2, len(ours)), "complex128", seed=1)
    plain = gradients.detach()
    for given, options in (
        (plain[0], {}),
        (plain[0].conj(), {}),
        (plain[0, :1].expand_as(ours), {}),
        (plain, {"is_grads_batched": True}),
        (gradients[0], {"create_graph": True}),
    ):
        for _ in range(2):
            both = [torch.autograd.grad(y, x, given, retain_graph=True, **options)[0] for y in (ours, theirs)]
            assert_close(*both)
            assert both[0].requires_grad == both[1].requires_grad
    with torch._dynamo.compiled_autograd._enable(torch.compile(backend="eager")):
        compiled = torch.autograd.grad(ours, x, plain[1])[0]
    assert_close(compiled, torch.autograd.grad(theirs, x, plain[1])[0])


def test_a_recorded_call_shares_its_plan_and_does_not_keep_it():
    x = tensor((4,))
    wingbeat.clear_plans()
    results = [wingbeat.hadamard(each) for each in (x.detach(), x, x)]
    assert (wingbeat.plan_cache_info().hits, wingbeat.plan_cache_info().misses) == (2, 1)
    wingbeat.clear_plans()
    assert not wingbeat._kept.KEPT._table_bytes and not wingbeat._torch_calls._shortcuts
    assert torch.autograd.grad(results[2].sum(), x)[0].tolist() == [4, 0, 0, 0]


def test_a_repeated_call_makes_room_when_memory_runs_out():
    def exhausted(*arguments):
        raise MemoryError

    x = tensor((4,)).detach()
    wingbeat.clear_plans()
    expected = wingbeat.hadamard(x)
    next(iter(wingbeat._kept.KEPT.entries.values())).launch = exhausted
    assert wingbeat.hadamard(x).equal(expected) and wingbeat.plan_cache_info().misses == 2


def test_a_gradient_has_the_dtype_and_shape_of_a_converted_and_cropped_input():
    x = torch.ones(6, dtype=torch.bfloat16, device=TORCH_DEVICE, requires_grad=True)
    wingbeat.rfft(x, n=4).real.sum().backward()
    assert (x.grad.dtype, x.grad.tolist()) == (torch.bfloat16, [3, 0, 1, 0, 0, 0])


def test_the_helpers_have_gradients_and_compile_whole():
    def centred(fft, x):
        return fft.ifftshift(fft.fftshift(fft.rfft(x, dim=0), dim=0) * 2)

    x = tensor((4, 3))
    expected = centred(torch.fft, x)
    for function in (centred, torch.compile(centred, fullgraph=True, backend="aot_eager")):
        assert_close(y := function(wingbeat, x), expected)
        assert_close(*(torch.autograd.grad(each[1].abs().sum(), x, retain_graph=True)[0] for each in (y, expected)))
    frequencies = wingbeat.rfftfreq(6, 0.5, xp=torch, device=x.device)
    assert frequencies.device == x.device and frequencies.tolist() == pytest.approx([0, 1 / 3, 2 / 3, 1])
