"""PyTorch's custom operator for whole jobs. Its derivatives do the job again by plain transforms."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import torch
from torch.autograd import forward_ad

from wingbeat._torch import TORCH
from wingbeat._torch_operator import TRACING
from wingbeat._whole_job import JobCall, WholeJob, batched, plain_results, run_job, types_of


def _execute(arrays: Sequence[Any], numbers: Sequence[float], kind: str, text: str, sizes: Sequence[int]) -> list[Any]:
    return run_job(TORCH, (kind, text, tuple(sizes)), [TORCH.adopt(array) for array in arrays], numbers)


def _imitate(arrays: Sequence[Any], numbers: Sequence[float], kind: str, text: str, sizes: Sequence[int]) -> list[Any]:
    signature = WholeJob.of((kind, text, tuple(sizes))).signature(types_of(TRACING, arrays), TORCH.promotion)
    return [arrays[0].new_empty(shape, dtype=getattr(torch, dtype)) for shape, dtype in signature.results]


def _remember(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
    arrays, ctx.numbers, kind, text, sizes = inputs
    ctx.job = WholeJob.of((kind, text, tuple(sizes)))
    ctx.save_for_backward(*arrays)


def _backward(ctx: Any, gradients: Sequence[Any]) -> tuple[Any, ...]:
    is_recorded, needs = torch.is_grad_enabled(), ctx.needs_input_grad[0]
    with torch.enable_grad():
        # Each gets a node of its own, since one tensor may be given twice or be computed from another.
        arrays = [
            array.view_as(array) if is_recorded and array.requires_grad else array.detach().requires_grad_(is_needed)
            for array, is_needed in zip(ctx.saved_tensors, needs)
        ]
        results = plain_results(ctx.job, TRACING, arrays, ctx.numbers)
    used = [pair for pair in zip(results, gradients) if pair[0].requires_grad and pair[1] is not None]
    wanted = [array for array, is_needed in zip(arrays, needs) if is_needed]
    outputs, cotangents = [result for result, _ in used], [gradient for _, gradient in used]
    found = iter(
        torch.autograd.grad(outputs, wanted, cotangents, create_graph=is_recorded, allow_unused=True) if used else ()
    )
    return [next(found, None) if is_needed else None for is_needed in needs], *_nothing_for(ctx.needs_input_grad[1:])


def _nothing_for(others: Sequence[Any]) -> list[Any]:
    """The operator takes an empty list of numbers for one of tensors, and wants its gradient in that form."""
    return [[] if other == [] else None for other in others]


def _batched(info: Any, axes: tuple[Any, ...], arrays: Sequence[Any], numbers: Sequence[float], *rest: Any) -> Any:
    call = (rest[0], rest[1], tuple(rest[2]))
    perform = functools.partial(record_job, call, numbers=numbers)
    results = batched(WholeJob.of(call), TORCH, perform, info.batch_size, axes[0], arrays)
    return results, [0] * len(results)


_operator = torch.library.custom_op(
    "wingbeat::job",
    _execute,
    mutates_args=(),
    schema="(Tensor[] arrays, float[] numbers, str kind, str text, SymInt[] sizes) -> Tensor[]",
)
_operator.register_fake(_imitate)
_operator.register_autograd(_backward, setup_context=_remember)
if hasattr(_operator, "register_vmap"):
    _operator.register_vmap(_batched)


def _needs_plain_steps() -> bool:
    """An operator has no forward mode, and of torch.func's transforms it takes only vmap."""
    functorch = torch._C._functorch
    has_rule = hasattr(_operator, "register_vmap")
    return forward_ad._current_level >= 0 or any(
        each.key() != functorch.TransformType.Vmap or not has_rule for each in functorch.get_interpreter_stack() or ()
    )


def record_job(call: JobCall, arrays: Sequence[Any], numbers: Sequence[float]) -> list[Any]:
    for array in arrays:
        if not isinstance(array, torch.Tensor):
            raise TypeError(f"every array must be a PyTorch array like the first, not {type(array).__name__}")
    if not torch.compiler.is_compiling() and _needs_plain_steps():
        return plain_results(WholeJob.of(call), TRACING, arrays, numbers)
    return list(torch.ops.wingbeat.job(arrays, numbers, *call))
