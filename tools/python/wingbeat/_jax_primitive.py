"""JAX's primitive, with its rules for derivatives, batching and compiling.

The primitive is a bare step. The conversions around it are JAX's own operations, which bring their own rules.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import jax
from jax._src.dispatch import prim_requires_devices_during_lowering
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from wingbeat import _jax_call, _jax_sharding, _native
from wingbeat._jax_arrays import ARRAYS, gpu_among
from wingbeat._layout import REAL_OF, Shape
from wingbeat._operators import OPERATORS
from wingbeat._planning import default_start, device_for
from wingbeat._problem import Digests, check_unchanged, file_digests
from wingbeat._step import Step
from wingbeat._tracing import Tracing, Weights

# Each takes the input and a convolution's filters. The second stands for the first on one device's share of those.
TRANSFORM = Primitive("wingbeat_transform")
_ON_SHARE = Primitive("wingbeat_transform_on_share")


def _moduli(step: Step, operands: Sequence[Any]) -> int:
    """How many there are. Making the problem also reports a bad request where the call is traced."""
    x, *filters = operands
    return len(_jax_call.problem_of(step, x.shape, str(x.dtype), filters[0].shape if filters else ()).moduli)


class _JaxTracing(Tracing):
    library = ARRAYS

    def apply(self, step: Step, x: Any, filters: Any = None) -> Any:
        operands = [x] if filters is None else [x, filters]
        operands = _jax_sharding.aligned(step, _moduli(step, operands), operands)
        return TRANSFORM.bind(*operands, step=step, files=file_digests(step.options))

    def dtype_of(self, x: Any) -> str:
        return str(x.dtype)

    def weights(self, like: Any, length: int, weights: Weights) -> Any:
        # Computed where it is used, since a constant as long as the axis would be stored in the executable.
        return weights.at(jax.numpy.arange(length, dtype="int32"), jax.numpy).astype(like.dtype)

    def sum_to(self, x: Any, shape: Shape) -> Any:
        x = x.sum(tuple(range(x.ndim - len(shape))))
        return x.sum(tuple([axis for axis, length in enumerate(shape) if length != x.shape[axis]]), keepdims=True)


TRACING = _JaxTracing()


def _result_type(x: Any, *filters: Any, step: Step, **_: Any) -> Any:
    result = _jax_call.result_of(step, x.shape, str(x.dtype))
    return x.update(shape=result.shape, dtype=jax.numpy.dtype(result.dtype), weak_type=False)


def _with_tangent(operands: Sequence[Any], tangents: Sequence[Any], **parameters: Any) -> tuple[Any, Any]:
    """It is linear in each operand."""
    result = TRANSFORM.bind(*operands, **parameters)
    terms = [
        TRANSFORM.bind(*operands[:place], tangent, *operands[place + 1 :], **parameters)
        for place, tangent in enumerate(tangents)
        if not isinstance(tangent, ad.Zero)
    ]
    return result, functools.reduce(jax.lax.add, terms)


def _transpose(cotangent: Any, x: Any, filters: Any = None, *, step: Step, files: Digests) -> list[Any]:
    """JAX wants the plain transpose, which is the adjoint between two conjugations."""
    check_unchanged(files)
    cotangent, facts = ad.instantiate_zeros(cotangent), OPERATORS[step.operator]
    conjugate = jax.numpy.conj if facts.spectrum_is_complex else lambda real_matrix: real_matrix
    if not step.mode:
        lengths = tuple([x.aval.shape[axis] for axis in step.axes])
        if step.takes_reals and not step.sizes:
            # The Fourier matrix is symmetric, which saves both.
            result = TRACING.apply(step, cotangent)
        else:
            result = conjugate(TRACING.adjoint(step, lengths, conjugate(cotangent)))
        return [result if str(x.aval.dtype) in REAL_OF else result.real]
    if ad.is_undefined_primal(x):
        return [conjugate(TRACING.adjoint_for_input(step, x.aval.shape, filters, conjugate(cotangent))), None]
    return [None, conjugate(TRACING.adjoint_for_filters(step, x, filters.aval.shape, conjugate(cotangent)))]


def _batched(operands: Sequence[Any], axes: Sequence[int | None], *, step: Step, files: Digests) -> tuple[Any, int]:
    check_unchanged(files)
    size = next(array.shape[axis] for array, axis in zip(operands, axes) if axis is not None)
    return TRACING.batched(step, size, axes, operands[0], operands[1] if step.mode else None), 0


def devices_of(context: Any) -> Sequence[Any]:
    axes = context.module_context.axis_context
    return list(axes.mesh.devices.flat) if isinstance(axes, mlir.SPMDAxisContext) else axes.device_assignment or ()


def first_gpu(platform: str, context: Any) -> int:
    """Of a program that is being lowered, which can call the library from now on."""
    gpu = gpu_among(devices_of(context) or jax.local_devices(backend=platform))
    _jax_call.register(platform)
    return gpu


def _lower(platform: str, context: Any, *operands: Any, step: Step, files: Digests) -> Any:
    gpu = first_gpu(platform, context)
    if len(devices_of(context)) < 2:
        return _lower_on_share(context, *operands, step=step, files=files, gpu=gpu)
    on_share = functools.partial(_ON_SHARE.bind, step=step, files=files, gpu=gpu)
    shapes = [each.shape for each in context.avals_in]
    whole = _jax_sharding.partitioned(lambda *arrays: on_share(*arrays), step, _moduli(step, context.avals_in), shapes)
    results = mlir.lower_fun(whole, multiple_results=False)(context, *operands)
    # Until it is partitioned the call is known only by an address, and JAX's disk cache must not confuse two of them.
    name = mlir.ir.StringAttr.get(f"{_native.version()} {step} {files} {device_for(gpu)} {default_start()}")
    results[0].owner.attributes["mhlo.frontend_attributes"] = mlir.ir.DictAttr.get({"wingbeat_step": name})
    return results


def _lower_on_share(context: Any, *operands: Any, step: Step, files: Digests, gpu: int) -> Any:
    call = functools.partial(_jax_call.call, step, files, gpu)
    return mlir.lower_fun(call, multiple_results=False)(context, *operands)


TRANSFORM.def_abstract_eval(_result_type)
_ON_SHARE.def_abstract_eval(_result_type)
ad.primitive_jvps[TRANSFORM] = _with_tangent
ad.primitive_transposes[TRANSFORM] = _transpose
batching.primitive_batchers[TRANSFORM] = _batched
mlir.register_lowering(_ON_SHARE, _lower_on_share)
for _platform in ("cpu", "cuda"):
    mlir.register_lowering(TRANSFORM, functools.partial(_lower, _platform), platform=_platform)
# Else JAX would not tell `_lower` the devices. There is no public way to ask for them.
prim_requires_devices_during_lowering.add(TRANSFORM)
