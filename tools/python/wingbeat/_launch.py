"""A step's plan for one layout of arrays, wrapped in the least Python that can run it."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from wingbeat import _constants as c
from wingbeat import _native
from wingbeat._kept import KEPT
from wingbeat._layout import HOST, Layout, Shape
from wingbeat._library import Library
from wingbeat._planning import EMULATOR, device_for
from wingbeat._problem import Problem
from wingbeat._step import Step, text_of

# Takes the input, a second array or None, and the output or None. The second is a convolution's filters, or else
# what load and store code has as at.pointer(0).
Launch = Callable[[Any, Any, Any], Any]
# An operand's number, its address and its size in bytes.
Binding = tuple[int, int, int]
Allocator = Callable[[], Any]
# Takes the bindings, and those of their arrays that this call made, which a graph must keep if it captures the work.
Runner = Callable[[list[Binding], Sequence[Any]], None]


def is_staged(library: Library, gpu: int, device: str) -> bool:
    """Whether arrays are copied to the device and back. The emulator's device memory is the host's."""
    return gpu == HOST and (library.is_host_only or device != EMULATOR)


@functools.lru_cache(maxsize=256)
def byte_allocator(library: Library, size: int, gpu: int) -> Callable[[], Any]:
    return library.allocator(Layout.packed((size,), "uint8", gpu))


def bound_runner(library: Library, plan: _native.Plan, gpu: int) -> Runner:
    """It enqueues on the library's stream, with a workspace from its allocator."""
    size, stream = plan.integer(c.PLAN_WORKSPACE_BYTES), library.stream_finder(gpu)
    allocate_workspace = byte_allocator(library, size, gpu)

    def run(bindings: list[Binding], made: Sequence[Any]) -> None:
        if size:
            made = [*made, allocate_workspace()]
            bindings = [*bindings, (c.WORKSPACE, library.address(made[-1]), size)]
        if plan.run_bound(bindings, stream()):
            for array in made:
                library.keep(array)
        library.finish(gpu)

    return run


def filter_preparer(library: Library, plan: _native.Plan, gpu: int) -> Callable[[Any], Any]:
    size, stream, address = plan.integer(c.PLAN_FILTER_WORKSPACE_BYTES), library.stream_finder(gpu), library.address
    allocate_workspace = byte_allocator(library, size, gpu)
    allocate = byte_allocator(library, plan.integer(c.PLAN_PREPARED_FILTER_BYTES), gpu)

    def prepare(filters: Any) -> Any:
        workspace, prepared = allocate_workspace(), allocate()
        if plan.prepare_filter(address(filters), address(prepared), address(workspace), size, stream()):
            library.keep(workspace)
            library.keep(prepared)
        library.finish(gpu)
        return prepared

    return prepare


def _plan_for(step: Step, source: Layout, target: Layout, filters: Shape, in_place: bool) -> _native.Plan:
    problem = Problem(text_of(step, source, target, filters, in_place=in_place))
    return KEPT.make_plan(problem._native, device_for(source.gpu))


def _delivered(library: Library, result: Any) -> Any:
    return tuple(map(library.deliver, result)) if isinstance(result, tuple) else library.deliver(result)


def _launch_on_device(
    library: Library,
    plan: _native.Plan,
    gpu: int,
    allocate: Allocator,
    allocate_scales: Allocator | None = None,
    argument_bytes: int = 0,
) -> Launch:
    size = plan.integer(c.PLAN_WORKSPACE_BYTES)
    allocate_workspace = byte_allocator(library, size, gpu) if size else None
    stream = library.stream_finder(gpu)
    launch = plan.launch(
        allocate, allocate_workspace, library.address, stream, library.keep, allocate_scales, argument_bytes
    )

    def delivering(x: Any, argument: Any, out: Any) -> Any:
        y = launch(x, argument, out)
        library.finish(gpu)
        return _delivered(library, y)

    return launch if type(library).deliver is Library.deliver else delivering


def launch_of(
    library: Library, plan: _native.Plan, source: Layout, target: Layout, scales: Layout | None, argument_bytes: int = 0
) -> Launch:
    """With scales, the launch returns them after its result."""
    allocate, address = library.allocator(target), library.address
    allocate_scales = library.allocator(scales) if scales else None
    if not is_staged(library, source.gpu, device_for(source.gpu)):
        return _launch_on_device(library, plan, source.gpu, allocate, allocate_scales, argument_bytes)

    def staged(x: Any, argument: Any, out: Any) -> Any:
        result = y = allocate() if out is None else out
        bindings = [(c.INPUT, address(x), len(source.span)), (c.OUTPUT, address(y), len(target.span))]
        if argument_bytes:
            bindings.append((c.ARRAY_ARGUMENT, address(argument), argument_bytes))
        if scales and allocate_scales:
            result = y, allocate_scales()
            bindings.append((c.SCALES, address(result[1]), len(scales.span)))
        plan.run_host(bindings)
        return _delivered(library, result)

    return staged


def _transform(library: Library, step: Step, source: Layout, target: Layout, in_place: bool) -> Launch:
    return launch_of(library, _plan_for(step, source, target, (), in_place), source, target, None)


def _spread(filters: Shape, shape: Shape, first_axis: int) -> Shape:
    """Row b takes filter b mod their count, so a filter must be repeated along any inner batch axis that it lacks."""
    varying = [axis for axis in range(-len(filters), first_axis) if filters[axis] != 1]
    return shape[varying[0] if varying else first_axis : first_axis] + filters[first_axis:]


def _in_problem_order(shape: Shape, step: Step) -> Shape:
    """A convolution's input, with the moduli's axis as the last batch axis."""
    axes = list(shape)
    axes.insert(len(shape) + step.axes[0] - 1, axes.pop(step.modulus_axis))
    return tuple(axes)


def packed_filters(
    library: Library, step: Step, shape: Shape, dtype: str, filters: Any, layout: Layout
) -> tuple[Any, Shape]:
    """The filters as the problem takes them for an input of this shape, and their own shape."""
    if step.modulus_axis not in (0, step.axes[0] - 1):
        shape = _in_problem_order(shape, step)
        filters = library.broadcast(filters, (1,) * (len(shape) - len(layout.shape)) + layout.shape)
        filters = library.move_axis(filters, step.modulus_axis, step.axes[0] - 1)
        layout = library.layout(library.signature(filters))
    spread = _spread(layout.shape, shape, step.axes[0])
    return library.as_filters(filters, layout, spread, dtype, step), spread


def _convolution(library: Library, step: Step, source: Layout, target: Layout, in_place: bool) -> Launch:
    allocate, address = library.allocator(target), library.address
    source_bytes, target_bytes = len(source.span), len(target.span)
    uses_staging = is_staged(library, source.gpu, device_for(source.gpu))
    ready_shapes: dict[Layout, Shape] = {}  # Of filters that need neither converting nor packing.

    # The request fixes the filters' shape, so this makes one plan.
    @functools.cache
    def runner_for(shape: Shape) -> Callable[[list[Binding], Any, Sequence[Any]], None]:
        plan = _plan_for(step, source, target, shape, in_place)
        size = plan.integer(c.PLAN_FILTER_BYTES if uses_staging else c.PLAN_PREPARED_FILTER_BYTES)
        if uses_staging:
            return lambda sides, filters, made: plan.run_host([*sides, (c.FILTER, address(filters), size)])
        prepare, run = filter_preparer(library, plan, source.gpu), bound_runner(library, plan, source.gpu)

        def run_on_device(sides: list[Binding], filters: Any, made: Sequence[Any]) -> None:
            prepared = prepare(filters)
            run([*sides, (c.PREPARED_FILTER, address(prepared), size)], made)

        return run_on_device

    def launch(x: Any, filters: Any, out: Any) -> Any:
        given, layout = library.companion(filters, source.gpu, "the filter")
        if (shape := ready_shapes.get(layout)) is None:
            filters, shape = packed_filters(library, step, source.shape, target.dtype, given, layout)
            if filters is given:
                ready_shapes[layout] = shape
        else:
            filters = given
        run, y = runner_for(shape), allocate() if out is None else out
        if target_bytes:
            sides = [(c.INPUT, address(x), source_bytes), (c.OUTPUT, address(y), target_bytes)]
            run(sides, filters, [y] if out is None else [])
        return library.deliver(y)

    return launch


def make_launch(library: Library, step: Step, source: Layout, target: Layout, *, in_place: bool = False) -> Launch:
    return (_convolution if step.mode else _transform)(library, step, source, target, in_place)
