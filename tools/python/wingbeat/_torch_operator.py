"""PyTorch's custom operator, for whatever records or traces tensors: autograd, torch.func, torch.compile and export.

The operator is a bare step. The conversions around it are PyTorch's own operators, which bring their own gradients.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import torch

from wingbeat import _calls, _native, _torch
from wingbeat._layout import REAL_OF, Shape, check_dtype
from wingbeat._problem import check_unchanged, file_digests
from wingbeat._step import Job, Request, Step, request_for
from wingbeat._tracing import Tracing, Weights, adjoint_of

_torch.require_version(2, 4, "gradients and tracing")

# Exported models hold these arguments, so they may only grow, by ones with defaults.
STEP_SCHEMA = (
    "str operator, int[] axes, SymInt[] lengths, bool inverse, str norm, str options, bool orthogonalize, "
    "bool has_limbs, str mode, bool correlates, float scale, int modulus_axis=0, SymInt[] sizes=[], "
    "bool keeps_modes=False, SymInt[] skips=[]"
)


def step_of(fields: tuple[Any, ...]) -> Step:
    return Step(*[tuple(field) if isinstance(field, list) else field for field in fields])  # type: ignore[arg-type]


def _execute(x: Any, filters: Any, step: Step) -> Any:
    return _calls.run(_torch.TORCH, request_for(step, filters), _torch.TORCH.adopt(x), None, filters)


def _imitate(x: Any, filters: Any, *fields: Any) -> Any:
    step = step_of(fields)
    return x.new_empty(step.result_shape(x.shape), dtype=getattr(torch, step.result_dtype(_torch.dtype_name(x.dtype))))


def _vector(weights: Weights, length: int, dtype: torch.dtype, device: torch.device, stream: int | None) -> Any:
    return weights.at(torch.arange(length, device=device), torch).to(dtype.to_real())


# Making a short one takes longer than the transform. Each serves only the stream that made it, and never a graph.
_kept_vector = functools.lru_cache(maxsize=32)(_vector)
_LONGEST_KEPT = 1 << 16


class _TorchTracing(Tracing):
    library = _torch.TORCH

    def apply(self, step: Step, x: Any, filters: Any = None) -> Any:
        return apply(step, x, filters)

    def dtype_of(self, x: Any) -> str:
        return _torch.dtype_name(x.dtype)

    def weights(self, like: Any, length: int, weights: Weights) -> Any:
        is_kept = not torch.compiler.is_compiling() and _torch.is_only_data(like, None) and length <= _LONGEST_KEPT
        stream = _torch.uncaptured_stream(like) if is_kept else None
        return (_vector if stream is None else _kept_vector)(weights, length, like.dtype, like.device, stream)

    def sum_to(self, x: Any, shape: Shape) -> Any:
        return x.sum_to_size(shape)


TRACING = _TorchTracing()


def _remember(ctx: Any, x: Any, filters: Any, step: Step) -> None:
    ctx.step = step
    ctx.files = file_digests(step.options)
    ctx.lengths = tuple([x.shape[axis] for axis in step.axes])
    if step.mode:
        ctx.save_for_backward(x, filters)
        ctx.save_for_forward(x, filters)


def _backward(ctx: Any, gradient: Any) -> tuple[Any, Any]:
    check_unchanged(ctx.files)
    step = ctx.step
    if not step.mode:
        return TRACING.adjoint(step, ctx.lengths, gradient), None
    x, filters = ctx.saved_tensors
    wanted = ctx.needs_input_grad
    return (
        TRACING.adjoint_for_input(step, tuple(x.shape), filters, gradient) if wanted[0] else None,
        TRACING.adjoint_for_filters(step, x, tuple(filters.shape), gradient) if wanted[1] else None,
    )


def _batched(info: Any, dimensions: tuple[Any, ...], x: Any, filters: Any, step: Step) -> tuple[Any, int]:
    return TRACING.batched(step, info.batch_size, dimensions, x, filters), 0


_operator = torch.library.custom_op(
    "wingbeat::transform",
    lambda x, filters, *fields: _execute(x, filters, step_of(fields)),
    mutates_args=(),
    schema=f"(Tensor x, Tensor? filters, {STEP_SCHEMA}) -> Tensor",
)
_operator.register_fake(_imitate)
_operator.register_autograd(
    lambda ctx, gradient: (*_backward(ctx, gradient), *[None] * len(Step._fields)),
    setup_context=lambda ctx, inputs, output: _remember(ctx, inputs[0], inputs[1], step_of(inputs[2:])),
)
if hasattr(_operator, "register_vmap"):  # Before PyTorch 2.5, a compiled vmap loops over the batch instead.
    _operator.register_vmap(lambda info, dims, x, filters, *fields: _batched(info, dims, x, filters, step_of(fields)))


def _is_vectorised(x: Any, filters: Any) -> bool:
    """As autograd's batched gradients are. They have no memory, and the dispatcher loops over them."""
    return any(each is not None and torch._C._functorch.is_legacy_batchedtensor(each) for each in (x, filters))


def _is_functionalising() -> bool:
    """torch.func.functionalize takes operators, and no autograd function."""
    functorch = torch._C._functorch
    return any(each.key() == functorch.TransformType.Functionalize for each in functorch.get_interpreter_stack() or ())


def _execute_or_dispatch(x: Any, filters: Any, step: Step) -> Any:
    return _execute(x, filters, step) if _torch.is_only_data(x, filters) else _operator(x, filters, *step)


class _Eager(torch.autograd.Function):  # type: ignore[misc]
    """Several times quicker than the operator's own gradient, which has no forward mode either."""

    @staticmethod
    def forward(ctx: Any, x: Any, filters: Any, step: Step) -> Any:
        _remember(ctx, x, filters, step)
        return _execute_or_dispatch(x, filters, step)

    @staticmethod
    def backward(ctx: Any, gradient: Any) -> tuple[Any, ...]:
        return *_backward(ctx, gradient), None

    @staticmethod
    def jvp(ctx: Any, tangent: Any, filter_tangent: Any, _: None) -> Any:
        if not ctx.step.mode:
            return apply(ctx.step, tangent)
        x, filters = ctx.saved_tensors
        return apply(ctx.step, tangent, filters) + apply(ctx.step, x, filter_tangent)


class _Functional(_Eager):
    """The same in the slower form that torch.func demands."""

    forward = staticmethod(_execute_or_dispatch)  # type: ignore[assignment]
    setup_context = staticmethod(lambda ctx, inputs, output: _remember(ctx, *inputs))
    vmap = staticmethod(_batched)


def apply(step: Step, x: Any, filters: Any = None) -> Any:
    if torch.compiler.is_compiling() or torch.jit.is_tracing() or _is_vectorised(x, filters):
        return torch.ops.wingbeat.transform(x, filters, *step)
    if _torch.is_only_data(x, filters):
        return _execute(x, filters, step)
    if not _torch.is_in_functorch():
        return _Eager.apply(x, filters, step)
    return _operator(x, filters, *step) if _is_functionalising() else _Functional.apply(x, filters, step)


def resolve(request: Request, shape: Shape, dtype: str) -> Job:
    job: Job = request[0](shape, check_dtype(dtype), _torch.TORCH.promotion, *request[1:])
    return job


_resolve_again = functools.lru_cache(maxsize=256)(resolve)


def record(request: Request, x: Any, out: Any, filters: Any) -> Any:
    for role, other in (("out", out), ("the filter", filters)):
        if other is not None and not isinstance(other, torch.Tensor):
            raise TypeError(f"{role} must be a PyTorch array like the input, not {type(other).__name__}")
    if out is not None and (_torch.needs_gradient(x) or _torch.needs_gradient(filters)):
        raise RuntimeError("out= has no gradient, but an input requires one: leave out= away")
    shape = tuple([int(length) for length in x.shape]) if torch.jit.is_tracing() else tuple(x.shape)
    are_plain = type(x) in _torch.PLAIN_TYPES and (filters is None or type(filters) in _torch.PLAIN_TYPES)
    may_be_symbolic = torch.compiler.is_compiling() or not are_plain
    job = (resolve if may_be_symbolic else _resolve_again)(request, shape, _torch.dtype_name(x.dtype))
    y = TRACING.perform(job, x, shape, filters)
    if out is None:
        return y
    _calls.check_out((out.dtype, tuple(out.shape), out.device), (y.dtype, tuple(y.shape), y.device))
    return out.copy_(y)


def _backward_of(job: Job, example: Any, shortcuts: _native.Shortcuts | None) -> Callable[[Any], Any]:
    """From a gradient to the input's, with all worked out beforehand. Without shortcuts, it can be traced."""
    before, step, after = adjoint_of(job.step, tuple([job.shape[axis] for axis in job.step.axes]))
    shape, was_real = tuple(example.shape), job.dtype in REAL_OF and not example.is_complex()
    was_resized = shape != job.shape

    run = shortcuts.as_backward(request_for(step, None)) if shortcuts else functools.partial(apply, step)

    def backward(gradient: Any) -> Any:
        gradient = run(TRACING.weighted(gradient, before) if before else gradient)
        gradient = TRACING.weighted(gradient, after) if after else gradient
        gradient = gradient.real if was_real else gradient
        return _torch.TORCH.resize(gradient, shape) if was_resized else gradient

    return backward if before or after or was_real or was_resized else run


def recorder(
    request: Request, example: Any, launch: Callable[[], Any], shortcuts: _native.Shortcuts
) -> Callable[[Any], Any]:
    """The quickest way through autograd, for tensors like this one: one node for a whole job, with no arguments.

    `launch` is a weak reference, since a class lasts until the next collection of garbage and must not keep a plan.
    """
    job = _resolve_again(request, tuple(example.shape), _torch.dtype_name(example.dtype))
    if not job.step.axes or file_digests(job.step.options):
        return lambda x: record(request, x, None, None)

    traceable = _backward_of(job, example, None)

    class Wingbeat(torch.autograd.Function):  # type: ignore[misc]
        forward = _native.as_forward(launch)
        backward = staticmethod(lambda ctx, gradient: traceable(gradient))

    # The engine calls this, and compiled autograd `backward`. PyTorch's own goes through Python to find that.
    Wingbeat._backward_cls.apply = staticmethod(_backward_of(job, example, shortcuts))

    # Past Function.apply, which is there for torch.func and takes as long as all the rest.
    native: Callable[[Any], Any] = super(torch.autograd.Function, Wingbeat).apply
    return native
