"""A step on one device's share of an array, as a call of XLA's foreign function interface. native/xla.cpp runs it."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Hashable
from typing import Any

import jax

from wingbeat import _constants as c
from wingbeat import _native
from wingbeat._jax_arrays import ARRAYS
from wingbeat._launch import is_staged, packed_filters
from wingbeat._layout import COMPLEX_OF, HOST, Layout, Shape
from wingbeat._planning import default_start, device_for, native_options
from wingbeat._problem import Digests, Problem, check_unchanged
from wingbeat._step import Step, text_of

_TARGET = "wingbeat_transform"
JOB_TARGET = "wingbeat_job"
# Those that kept launches hold, so that compiling a launch does not search for its mapping again.
_previews: weakref.WeakValueDictionary[Hashable, _native.Preview] = weakref.WeakValueDictionary()


@functools.cache
def register(platform: str) -> None:
    """Only once JAX has started that backend: it would replay earlier registrations with the type after its users."""
    state, stages, job_stages = _native.xla_registration(platform == "cuda")
    name = "CUDA" if platform == "cuda" else platform
    jax.ffi.register_ffi_type(f"{_TARGET}_on_{platform}", state, platform=name)
    jax.ffi.register_ffi_target(_TARGET, stages, platform=name)
    jax.ffi.register_ffi_target(JOB_TARGET, job_stages, platform=name)


def result_of(step: Step, shape: Shape, dtype: str) -> Layout:
    dtype = COMPLEX_OF.get(dtype, dtype) if step.takes_reals else dtype
    return Layout.packed(step.result_shape(shape), step.result_dtype(dtype), HOST)


def problem_of(step: Step, shape: Shape, dtype: str, filters: Shape) -> Problem:
    source = Layout.packed(shape, dtype, HOST)
    return Problem(text_of(step, source, result_of(step, shape, dtype), filters, in_place=False))


def preview_of(problem: Problem, gpu: int) -> _native.Preview:
    key = (problem, device := device_for(gpu), _native.surroundings())
    if (preview := _previews.get(key)) is None:
        preview = _previews[key] = _native.Preview.of(problem._native, native_options(device=device))
    return preview


def attributes_of(problem: str, preview: _native.Preview, gpu: int) -> dict[str, Any]:
    """Those from which a call makes its plan."""
    return {
        "problem": problem,
        "mapping": preview.text(c.PLAN_MAPPING),
        "device": device_for(gpu) if gpu == HOST else "cuda",
        "start": default_start(),
        "is_staged": is_staged(ARRAYS, gpu, device_for(gpu)),
    }


def call(step: Step, files: Digests, gpu: int, x: Any, filters: Any = None) -> Any:
    """Its scratch memory is two more results, so XLA plans that with all the rest."""
    check_unchanged(files)
    dtype, operands = str(x.dtype), [x]
    filter_shape: Shape = ()
    if filters is not None:
        layout = ARRAYS.layout(ARRAYS.signature(filters))
        filters, filter_shape = packed_filters(ARRAYS, step, x.shape, dtype, filters, layout)
        operands.append(filters)
    problem, result = problem_of(step, x.shape, dtype, filter_shape), result_of(step, x.shape, dtype)
    if 0 in result.shape:
        return jax.numpy.zeros(result.shape, result.dtype)
    preview = preview_of(problem, gpu)
    attributes = attributes_of(str(problem), preview, gpu)
    workspace = max(preview.integer(c.PLAN_WORKSPACE_BYTES), preview.integer(c.PLAN_FILTER_WORKSPACE_BYTES))
    scratch = (0, 0) if attributes["is_staged"] else (workspace, preview.integer(c.PLAN_PREPARED_FILTER_BYTES))
    results = [jax.ShapeDtypeStruct(result.shape, result.dtype)]
    results += [jax.ShapeDtypeStruct((size,), "uint8") for size in scratch]
    digests = " ".join(str(digest) for _, digest in files)
    return jax.ffi.ffi_call(_TARGET, results)(*operands, files=digests, **attributes)[0]
