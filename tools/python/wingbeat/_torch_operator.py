"""PyTorch's custom operator, for whatever records or traces tensors: autograd, torch.func, torch.compile and export.

The operator is a bare step. The conversions around it are PyTorch's own operators, which bring their own gradients.
"""

from __future__ import annotations

import functools
from typing import Any

import torch

from wingbeat import _calls, _torch
from wingbeat._layout import Shape, check_dtype
from wingbeat._operators import OPERATORS
from wingbeat._problem import file_digest, named_files
from wingbeat._step import SIGN_FLAGS, SWAPPED_NORM, Job, Request, Step, first_kept, request_for

_torch.require_version(2, 4, "gradients and tracing")

# Exported models hold these arguments, so they may only grow, by ones with defaults.
_STEP_SCHEMA = (
    "str operator, int[] axes, SymInt[] lengths, bool inverse, str norm, str options, bool orthogonalize, "
    "bool has_limbs, str mode, bool correlates, float scale, int modulus_axis=0"
)
_FIRST_END, _LAST_END = 1, 2  # The bits of an operator's single ends.


def _step_of(fields: tuple[Any, ...]) -> Step:
    return Step(fields[0], tuple(fields[1]), tuple(fields[2]), *fields[3:])


def _execute(x: Any, filters: Any, step: Step) -> Any:
    return _calls.run(_torch.TORCH, request_for(step, filters), _torch.TORCH.adopt(x), None, filters)


def _imitate(x: Any, filters: Any, *fields: Any) -> Any:
    step = _step_of(fields)
    return x.new_empty(step.result_shape(x.shape), dtype=getattr(torch, step.result_dtype(_torch.dtype_name(x.dtype))))


def _weighted(x: Any, axes: tuple[int, ...], ends: int, at_ends: float, elsewhere: float) -> Any:
    for axis in axes if ends else ():
        weights = torch.full((x.shape[axis],), elsewhere, dtype=x.dtype.to_real(), device=x.device)
        for end in [0] * bool(ends & _FIRST_END) + [-1] * bool(ends & _LAST_END):
            weights[end].fill_(at_ends)
        x = x * weights.reshape([-1] + [1] * (-1 - axis))
    return x


def _adjoint(step: Step, lengths: tuple[int, ...], gradient: Any) -> Any:
    """Applies the conjugate transpose of a step whose input had these lengths."""
    facts = OPERATORS[step.operator]
    if facts.adjoint != "inverse":
        return apply(step._replace(operator=facts.adjoint), gradient)
    back = step._replace(lengths=lengths, inverse=not step.inverse, norm=SWAPPED_NORM[step.norm])
    # An element weighs as many as it stands for. Where both sides are halves, their common factor of 2 cancels.
    axes, weight = (step.axes[-1:], 2) if facts.is_halved else (step.axes, 1)
    signal, spectrum = (0, 0) if step.orthogonalize else (facts.signal_single_ends, facts.spectrum_single_ends)
    if facts.is_halved and (step.lengths if step.inverse else lengths)[-1] % 2 == 1:
        spectrum &= _FIRST_END
    source, target = (spectrum, signal) if step.inverse else (signal, spectrum)
    gradient = _weighted(gradient, axes, target, 2 / weight, 1 / weight)
    return _weighted(apply(back, gradient), axes, source, weight / 2, weight)


def _convolution_gradients(step: Step, x: Any, filters: Any, gradient: Any, wanted: Any) -> tuple[Any, Any]:
    """Each is a cyclic convolution or correlation, over a length at which the linear modes do not wrap around."""
    rank = len(step.axes)
    lengths, taps = tuple(x.shape[-rank:]), tuple(filters.shape[-rank:])
    shape, period = tuple(x.shape), lengths
    if step.mode != "cyclic":
        period = tuple([n + m for n, m in zip(lengths, taps)])
        turns = [first_kept(step.mode, n, m) - (m - 1 if step.correlates else 0) for n, m in zip(lengths, taps)]
        x = _torch.TORCH.resize(x, shape[:-rank] + period)
        gradient = _torch.TORCH.resize(gradient, tuple(x.shape)).roll(turns, step.axes)
    cyclic = step._replace(lengths=period, mode="cyclic", correlates=True)
    for_input = for_filters = None
    if wanted[0]:
        for_input = _torch.TORCH.resize(
            apply(cyclic._replace(correlates=not step.correlates), gradient, filters), shape
        )
    if wanted[1]:
        rows = apply(cyclic, x, gradient) if step.correlates else apply(cyclic, gradient, x)
        for_filters = _torch.TORCH.resize(rows, shape[:-rank] + taps).sum_to_size(filters.shape)
    return for_input, for_filters


def _remember(ctx: Any, x: Any, filters: Any, step: Step) -> None:
    ctx.step = step
    ctx.files = {path: file_digest(path) for path in named_files(step.options)} if step.options else {}
    ctx.lengths = tuple([x.shape[axis] for axis in step.axes])
    if step.mode:
        ctx.save_for_backward(x, filters)
        ctx.save_for_forward(x, filters)


def _backward(ctx: Any, gradient: Any) -> tuple[Any, Any]:
    for path, digest in ctx.files.items():
        if file_digest(path) != digest:
            raise RuntimeError(f"'{path}' is not the file that the forward pass used, so the gradient would be wrong")
    if not ctx.step.mode:
        return _adjoint(ctx.step, ctx.lengths, gradient), None
    x, filters = ctx.saved_tensors
    return _convolution_gradients(ctx.step, x, filters, gradient, ctx.needs_input_grad)


def _batched(info: Any, dimensions: tuple[Any, ...], x: Any, filters: Any, step: Step) -> tuple[Any, int]:
    x = x.expand(info.batch_size, *x.shape) if dimensions[0] is None else x.movedim(dimensions[0], 0)
    if dimensions[1] is not None:
        filters = filters.movedim(dimensions[1], 0)
        filters = filters[:, *[None] * (x.ndim - filters.ndim)]
    return apply(step, x, filters), 0


_operator = torch.library.custom_op(
    "wingbeat::transform",
    lambda x, filters, *fields: _execute(x, filters, _step_of(fields)),
    mutates_args=(),
    schema=f"(Tensor x, Tensor? filters, {_STEP_SCHEMA}) -> Tensor",
)
_operator.register_fake(_imitate)
_operator.register_autograd(
    lambda ctx, gradient: (*_backward(ctx, gradient), *[None] * len(Step._fields)),
    setup_context=lambda ctx, inputs, output: _remember(ctx, inputs[0], inputs[1], _step_of(inputs[2:])),
)
if hasattr(_operator, "register_vmap"):  # Before PyTorch 2.5, a compiled vmap loops over the batch instead.
    _operator.register_vmap(lambda info, dims, x, filters, *fields: _batched(info, dims, x, filters, _step_of(fields)))


def _is_vectorised(x: Any, filters: Any) -> bool:
    """As autograd's batched gradients are. They have no memory, and the dispatcher loops over them."""
    return any(each is not None and torch._C._functorch.is_legacy_batchedtensor(each) for each in (x, filters))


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
    return (_Functional if _torch.is_in_functorch() else _Eager).apply(x, filters, step)


def _resolve(request: Request, shape: Shape, dtype: str) -> Job:
    job: Job = request[0](shape, check_dtype(dtype), _torch.TORCH.promotion, *request[1:])
    return job


_resolve_again = functools.lru_cache(maxsize=256)(_resolve)


def record(request: Request, x: Any, out: Any, filters: Any) -> Any:
    for role, other in (("out", out), ("the filter", filters)):
        if other is not None and not isinstance(other, torch.Tensor):
            raise TypeError(f"{role} must be a PyTorch array like the input, not {type(other).__name__}")
    if out is not None and (_torch.needs_gradient(x) or _torch.needs_gradient(filters)):
        raise RuntimeError("out= has no gradient, but an input requires one: leave out= away")
    library, dtype = _torch.TORCH, _torch.dtype_name(x.dtype)
    shape = tuple([int(length) for length in x.shape]) if torch.jit.is_tracing() else tuple(x.shape)
    may_be_symbolic = torch.compiler.is_compiling() or type(x) not in _torch.PLAIN_TYPES
    job = (_resolve if may_be_symbolic else _resolve_again)(request, shape, dtype)
    y = library.conform(x, shape, dtype, job)
    if filters is not None:
        filters = library.convert(filters, _torch.dtype_name(filters.dtype), job.dtype, job.step, SIGN_FLAGS[1])
    if job.step.axes:
        y = apply(job.step, y, filters)
    if job.conjugates_output:
        y = library.conjugate(y)
    if out is None:
        return y
    _calls.check_out((out.dtype, tuple(out.shape), out.device), (y.dtype, tuple(y.shape), y.device))
    return out.copy_(y)
