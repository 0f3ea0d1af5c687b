"""From a request and an array to a result, by way of a bounded cache.

The cache's key is the request, the array's raw signature, the CUDA context and the library's environment variables,
so a repeated call checks and works out nothing.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Hashable
from typing import Any

import numpy as np

from wingbeat import _dlpack
from wingbeat._array import can_describe
from wingbeat._kept import KEPT, Entry, with_room
from wingbeat._launch import Launch, is_staged, make_launch
from wingbeat._layout import COMPLEX_OF, Layout, have_same_bits
from wingbeat._library import NUMPY, Library
from wingbeat._planning import device_for
from wingbeat._problem import file_digest, named_files
from wingbeat._step import Job, Request, is_expressible, request_for


@functools.lru_cache(maxsize=64)
def _library_of(kind: type) -> Library | None:
    if issubclass(kind, np.ndarray):
        return NUMPY
    if is_from("torch", "Tensor", kind):
        from wingbeat._torch import TORCH

        return TORCH
    if is_from("cupy", "ndarray", kind):
        from wingbeat._cupy import CUPY

        return CUPY
    if is_from("jax.core", "Tracer", kind):
        raise TypeError(
            "a traced JAX array can only go to Wingbeat's functions, beside other JAX arrays. Call a Plan outside jit"
        )
    if is_from("torch.fx", "Proxy", kind):
        raise TypeError(
            "torch.fx.symbolic_trace gives no shapes: mark the calling function with torch.fx.wrap, or use torch.export"
        )
    return None


def is_from(module: str, class_name: str, kind: type) -> bool:
    return issubclass(kind, getattr(sys.modules.get(module), class_name, ()))


def adopt(x: Any) -> tuple[Library, Any]:
    """The library of an array, and the array in a form whose memory holds its values."""
    library = _library_of(x.__class__) or (_dlpack.library_for(x) if can_describe(x) else NUMPY)
    return library, library.adopt(x)


def run(library: Library, request: Request, x: Any, out: Any, filters: Any) -> Any:
    if out is None:
        return with_room(_launch, library, request, x, filters, None)
    library.prepare_to_write(out)
    with_room(_launch, library, request, x, filters, out)
    return out


def _launch(library: Library, request: Request, x: Any, filters: Any, out: Any) -> Any:
    out_signature = None if out is None else library.signature(out)
    return entry_for(library, request, library.signature(x), out_signature).launch(x, filters, out)


def entry_for(library: Library, request: Request, signature: Hashable, out_signature: Hashable) -> Entry:
    """It counts as a use."""
    return KEPT.use(_build, (library, request, signature, out_signature))


def _build(library: Library, request: Request, signature: Hashable, out_signature: Hashable) -> Launch:
    given = library.layout(signature)
    job: Job = request[0](given.shape, given.dtype, library.promotion, *request[1:])
    result = Layout.packed(job.step.result_shape(job.shape), job.step.result_dtype(job.dtype), given.gpu)
    target = result if out_signature is None else library.layout(out_signature)
    check_out((target.dtype, target.shape, target.gpu), (result.dtype, result.shape, result.gpu))
    if not job.step.axes:
        return lambda x, filters, out: x if out is None else library.assign(out, x)
    build = functools.partial(
        _launch_for, library, request, job, given, result, None if out_signature is None else target
    )
    if not (files := named_files(job.step.options)):
        return build()
    for_contents = functools.lru_cache(maxsize=4)(lambda digests: build())
    return lambda x, filters, out: for_contents(tuple(map(file_digest, files)))(x, filters, out)


def _launch_for(
    library: Library, request: Request, job: Job, given: Layout, result: Layout, target: Layout | None
) -> Launch:
    if launch := job.own_launch(library, job, given) if job.own_launch else library.compiled(job, given):
        return launch
    # Staging would copy a view's gaps too, and packed arrays share their plans.
    wants_packed = library.packs_cheaply and is_staged(library, given.gpu, device_for(given.gpu))
    source = given.broadcast(job.shape) if job.step.mode else given.cropped(job.shape)
    is_ready = (
        (
            given.dtype == job.dtype
            or (have_same_bits(given.dtype, job.dtype) and not job.step.has_limbs)
            or (job.step.takes_reals and COMPLEX_OF.get(given.dtype) == job.dtype and not wants_packed)
        )
        and (0 not in given.shape or 0 in job.shape)
        and (source.is_packed or (not wants_packed and is_expressible(job.step, source, result)))
    )
    if not is_ready:
        return _conforming(library, job, given)
    if target is None:
        return make_launch(library, job.step, source, result)
    is_direct = target.is_packed or (not wants_packed and is_expressible(job.step, source, target))
    return _into(library, request, job, source, target if is_direct else None)


def check_out(given: tuple[Any, Any, Any], wanted: tuple[Any, Any, Any]) -> None:
    """Each is a dtype, a shape and a device."""
    if given[0] != wanted[0]:
        raise TypeError(f"out holds {given[0]}, and the result is {wanted[0]}")
    if given[1] != wanted[1]:
        raise ValueError(f"out has the shape {given[1]}, and the result has {wanted[1]}")
    if given[2] != wanted[2]:
        raise ValueError("out must be on the same device as the input")


def _conforming(library: Library, job: Job, given: Layout) -> Launch:
    """For an input that must be copied first."""

    def perform(x: Any, filters: Any, out: Any) -> Any:
        request = request_for(job.step, filters)
        x = library.keep(library.pack(library.conform(x, given.shape, given.dtype, job)))
        return run(library, request, x, out, filters)

    return perform


def _into(library: Library, request: Request, job: Job, source: Layout, target: Layout | None) -> Launch:
    """For out=, which may be apart from the input, be the input, or overlap it in some other way."""

    def through_copy(x: Any, filters: Any, out: Any) -> None:
        library.assign(out, run(library, request, x, None, filters))

    if target is None:
        return through_copy
    clashes = range(source.span.start - target.span.stop + 1, source.span.stop - target.span.start)
    can_be_in_place = source == target and job.step.mode in ("", "cyclic") and not job.step.sizes
    placed = functools.cache(lambda in_place: make_launch(library, job.step, source, target, in_place=in_place))

    def perform(x: Any, filters: Any, out: Any) -> None:
        distance = library.address(out) - library.address(x)
        if distance not in clashes:
            placed(False)(x, filters, out)
        elif distance == 0 and can_be_in_place:
            placed(True)(x, filters, out)
        else:
            through_copy(x, filters, out)

    return perform
