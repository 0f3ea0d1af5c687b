"""JAX's primitive for whole jobs. Its derivatives, and a job on several devices, go by plain transforms."""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import jax
import numpy as np
from jax._src.dispatch import prim_requires_devices_during_lowering
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from wingbeat import _constants as c
from wingbeat import _jax_call, _native
from wingbeat._jax_arrays import ARRAYS
from wingbeat._jax_primitive import TRACING, devices_of, first_gpu
from wingbeat._kept import KEPT
from wingbeat._planning import device_for, native_options
from wingbeat._whole_job import JobCall, Signature, WholeJob, batched, plain_results, types_of

JOB = Primitive("wingbeat_job")
JOB.multiple_results = True


def _signature(call: JobCall, arrays: Sequence[Any]) -> Signature:
    return WholeJob.of(call).signature(types_of(TRACING, arrays), ARRAYS.promotion)


def _plainly(call: JobCall, *arrays: Any) -> list[Any]:
    return plain_results(WholeJob.of(call), TRACING, arrays, ())


def _as_one_plan(call: JobCall, gpu: int, *arrays: Any) -> list[Any]:
    job, signature = WholeJob.of(call), _signature(call, arrays)
    if 0 in signature.results[0].shape:
        return [jax.numpy.zeros(*result) for result in signature.results]
    execution = job.execution(signature)
    preview = _native.Preview.of(execution.native_problem(), native_options(device=device_for(gpu)))
    attributes = _jax_call.attributes_of(execution.problem, preview, gpu) | execution.code
    attributes["operands"] = np.array(execution.operands, np.int64)
    if execution.integers:
        attributes["scalars"] = np.array(execution.integers, np.uint64).view(np.int64)
    workspace = 0 if attributes["is_staged"] else preview.integer(c.PLAN_WORKSPACE_BYTES)
    results = [jax.ShapeDtypeStruct(*each) for each in (*signature.results, ((workspace,), "uint8"))]
    prepared = job.prepare(ARRAYS, arrays, types_of(TRACING, arrays))
    return list(jax.ffi.ffi_call(_jax_call.JOB_TARGET, results)(*prepared, **attributes)[:-1])


def _lower(platform: str, context: Any, *operands: Any, call: JobCall) -> Any:
    is_alone = len(devices_of(context)) < 2
    perform = (
        functools.partial(_as_one_plan, call, first_gpu(platform, context))
        if is_alone
        else functools.partial(_plainly, call)
    )
    return mlir.lower_fun(perform, multiple_results=True)(context, *operands)


def _with_tangents(arrays: Sequence[Any], tangents: Sequence[Any], *, call: JobCall) -> tuple[Any, Any]:
    varying = {place: tangent for place, tangent in enumerate(tangents) if not isinstance(tangent, ad.Zero)}

    def plainly(chosen: dict[int, Any]) -> list[Any]:
        return _plainly(call, *[chosen.get(place, array) for place, array in enumerate(arrays)])

    return JOB.bind(*arrays, call=call), jax.jvp(plainly, [{place: arrays[place] for place in varying}], [varying])[1]


def _batched(arrays: Sequence[Any], axes: Sequence[int | None], *, call: JobCall) -> tuple[Any, Any]:
    size = next(array.shape[axis] for array, axis in zip(arrays, axes) if axis is not None)
    results = batched(WholeJob.of(call), ARRAYS, lambda given: JOB.bind(*given, call=call), size, axes, arrays)
    return results, [0] * len(results)


def _program_for(call: JobCall, types: Hashable) -> Callable[..., Any]:
    """One for each shape and dtype of the arrays, so that the cache's limit counts their plans."""

    def wingbeat_job(*arrays: Any) -> Any:
        return JOB.bind(*arrays, call=call)

    program: Callable[..., Any] = jax.jit(wingbeat_job)
    return program


@JOB.def_impl  # type: ignore[untyped-decorator]
def _execute(*arrays: Any, call: JobCall) -> Any:
    with jax.disable_jit(False):
        return KEPT.use(_program_for, (call, tuple(types_of(TRACING, arrays)))).launch(*arrays)


def perform_job(call: JobCall, arrays: Sequence[Any]) -> list[Any]:
    arrays = [jax.numpy.asarray(array) for array in arrays]
    WholeJob.of(call).value_check(ARRAYS, arrays, _signature(call, arrays))()
    # Only the transform's primitive has rules for a sharding that is part of an array's type.
    if any(any(kind.sharding.spec) or kind.mat.varying for kind in map(jax.typeof, arrays)):
        return _plainly(call, *arrays)
    return list(JOB.bind(*arrays, call=call))


JOB.def_abstract_eval(
    lambda *arrays, call: [
        jax.core.ShapedArray(shape, jax.numpy.dtype(dtype)) for shape, dtype in _signature(call, arrays).results
    ]
)
ad.primitive_jvps[JOB] = _with_tangents
batching.primitive_batchers[JOB] = _batched
for _platform in ("cpu", "cuda"):
    mlir.register_lowering(JOB, functools.partial(_lower, _platform), platform=_platform)
prim_requires_devices_during_lowering.add(JOB)
