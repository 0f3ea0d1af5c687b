"""A step's plan for one layout of arrays, wrapped in the least Python that can run it."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from wingbeat import _constants as c
from wingbeat import _native
from wingbeat._errors import BadRequestError
from wingbeat._layout import HOST, Layout, Shape
from wingbeat._library import Library
from wingbeat._planning import EMULATOR, device_for, native_options
from wingbeat._problem import Problem
from wingbeat._step import Step, text_of

# Takes the input, a convolution's filters or None, and the output or None.
Launch = Callable[[Any, Any, Any], Any]
# An operand's number, its address and its size in bytes.
Binding = tuple[int, int, int]

_GOLDILOCKS = 2**64 - 2**32 + 1


def is_staged(library: Library, gpu: int, device: str) -> bool:
    """Whether arrays are copied to the device and back. The emulator's device memory is the host's."""
    return gpu == HOST and (library.is_host_only or device != EMULATOR)


@functools.lru_cache(maxsize=256)
def byte_allocator(library: Library, size: int, gpu: int) -> Callable[[], Any]:
    return library.allocator(Layout.packed((size,), "uint8", gpu))


def run_bound(library: Library, plan: _native.Plan, gpu: int, bindings: list[Binding]) -> None:
    """Enqueues on the library's stream, with a workspace from its allocator."""
    if size := plan.integer(c.PLAN_WORKSPACE_BYTES):
        workspace = byte_allocator(library, size, gpu)()
        bindings = [*bindings, (c.WORKSPACE, library.address(workspace), size)]
    plan.run_bound(bindings, library.stream_finder(gpu)())
    library.finish(gpu)


def prepared_filters(library: Library, plan: _native.Plan, gpu: int, filters: Any) -> Any:
    size = plan.integer(c.PLAN_FILTER_WORKSPACE_BYTES)
    workspace = byte_allocator(library, size, gpu)()
    prepared = byte_allocator(library, plan.integer(c.PLAN_PREPARED_FILTER_BYTES), gpu)()
    address = library.address
    plan.prepare_filter(address(filters), address(prepared), address(workspace), size, library.stream_finder(gpu)())
    library.finish(gpu)
    return prepared


def _check_residues(x: Any, moduli: tuple[int, ...], step: Step) -> None:
    """Only for NumPy's arrays, since on a GPU this would wait for the stream."""
    if not isinstance(x, np.ndarray) or not moduli or x.size == 0 or (moduli == (_GOLDILOCKS,) and x.dtype.kind == "u"):
        return
    if x.dtype.kind == "i" and not step.has_limbs and max(moduli) <= np.iinfo(x.dtype).max and x.min() < 0:
        raise BadRequestError(f"an array holds {x.min()}, which is not reduced: take it modulo the prime first")
    words: Any = x.view(f"u{x.itemsize}")
    if step.has_limbs:
        words = sum(words[..., limb : limb + 1].astype(object) << 64 * limb for limb in range(words.shape[-1]))
    largest = np.ravel(words.max(axis=step.axes))
    for place, modulus in enumerate(moduli):
        if (value := int(largest[place :: len(moduli)].max())) >= modulus:
            raise BadRequestError(f"an array holds {value}, which is not reduced: take it modulo {modulus} first")


def _plan_for(step: Step, source: Layout, target: Layout, filters: Shape, in_place: bool) -> tuple[Any, ...]:
    device = device_for(source.gpu)
    problem = Problem(text_of(step, source, target, filters, in_place=in_place))
    return _native.Plan(problem._native, native_options(device=device), device), problem.moduli, device


def launch_on_device(library: Library, plan: _native.Plan, gpu: int, allocate: Callable[[], Any]) -> Launch:
    address, deliver = library.address, library.deliver
    must_deliver = type(library).deliver is not Library.deliver
    size = plan.integer(c.PLAN_WORKSPACE_BYTES)
    allocate_workspace = byte_allocator(library, size, gpu)
    stream, run = library.stream_finder(gpu), plan.run

    def launch(x: Any, filters: Any, out: Any) -> Any:
        y = allocate() if out is None else out
        workspace = allocate_workspace() if size else None
        run(address(x), address(y), address(workspace) if size else 0, stream())
        return deliver(y) if must_deliver else y

    return launch


def _transform(library: Library, step: Step, source: Layout, target: Layout, in_place: bool) -> Launch:
    plan, moduli, device = _plan_for(step, source, target, (), in_place)
    allocate, address = library.allocator(target), library.address

    def staged(x: Any, filters: Any, out: Any) -> Any:
        _check_residues(x, moduli, step)
        y = allocate() if out is None else out
        plan.run_host([(c.INPUT, address(x), len(source.span)), (c.OUTPUT, address(y), len(target.span))])
        return library.deliver(y)

    return staged if is_staged(library, source.gpu, device) else launch_on_device(library, plan, source.gpu, allocate)


def _spread(filters: Shape, shape: Shape, first_axis: int) -> Shape:
    """Row b takes filter b mod their count, so a filter must be repeated along any inner batch axis that it lacks."""
    varying = [axis for axis in range(-len(filters), first_axis) if filters[axis] != 1]
    return shape[varying[0] if varying else first_axis : first_axis] + filters[first_axis:]


def _convolution(library: Library, step: Step, source: Layout, target: Layout, in_place: bool) -> Launch:
    allocate, address = library.allocator(target), library.address
    # The request fixes the filters' shape, so this makes one plan.
    plan_for = functools.cache(lambda shape: _plan_for(step, source, target, shape, in_place))
    source_bytes, target_bytes = len(source.span), len(target.span)

    def launch(x: Any, filters: Any, out: Any) -> Any:
        filters, layout = library.companion(filters, source.gpu, "the filter")
        shape = _spread(layout.shape, source.shape, step.axes[0])
        plan, moduli, device = plan_for(shape)
        y = allocate() if out is None else out
        if not target_bytes:
            return library.deliver(y)
        filters = library.as_packed(filters, layout, shape, source.dtype)
        sides = [(c.INPUT, address(x), source_bytes), (c.OUTPUT, address(y), target_bytes)]
        if is_staged(library, source.gpu, device):
            _check_residues(x, moduli, step)
            # A filter meets each modulus whose place agrees with its own modulo this.
            period = math.gcd(math.prod(shape[: step.axes[0]]), len(moduli)) if moduli else 0
            _check_residues(filters, tuple(min(moduli[place::period]) for place in range(period)), step)
            plan.run_host([*sides, (c.FILTER, address(filters), plan.integer(c.PLAN_FILTER_BYTES))])
        else:
            prepared = prepared_filters(library, plan, source.gpu, filters)
            binding = (c.PREPARED_FILTER, address(prepared), plan.integer(c.PLAN_PREPARED_FILTER_BYTES))
            run_bound(library, plan, source.gpu, [*sides, binding])
        return library.deliver(y)

    return launch


def make_launch(library: Library, step: Step, source: Layout, target: Layout, *, in_place: bool = False) -> Launch:
    return (_convolution if step.mode else _transform)(library, step, source, target, in_place)
