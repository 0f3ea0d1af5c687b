"""Plans that the caller makes and keeps. They take any problem, and copy or convert nothing on their own."""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable
from typing import Any, Literal, NamedTuple, TypeVar

from wingbeat import _constants as c
from wingbeat import _native
from wingbeat._calls import adopt
from wingbeat._launch import Binding, is_staged, prepared_filters, run_bound
from wingbeat._layout import DTYPES, HOST, Layout, Shape
from wingbeat._library import Library
from wingbeat._operand import Operand
from wingbeat._planning import default_device, native_options
from wingbeat._problem import Problem, as_problem

A = TypeVar("A")


class PreparedFilter(NamedTuple):
    """What Plan.prepare_filter returns. Its contents are private."""

    plan: Plan
    library: Library
    binding: Binding
    memory: Any


class _Placed(NamedTuple):
    layout: Layout
    origin: int
    size: int


@functools.lru_cache(maxsize=256)
def _placed(operand: Operand, library: Library, signature: Hashable) -> _Placed:
    layout = library.layout(signature)
    return _Placed(layout, operand.origin_in(layout), max(len(layout.span), len(operand.layout.span)))


@functools.lru_cache(maxsize=256)
def _result_allocator(source: Operand, target: Operand, library: Library, given: Layout) -> Callable[[], Any]:
    """The result takes after the input: its batch axes, and its kind of dtype if both hold the same elements."""
    if not target.layout.is_packed:
        raise ValueError("this plan's output has strides of its own: pass it as out=")
    batch = given.shape[: -len(source.row)] if source.layout.is_packed else target.layout.shape[: -len(target.row)]
    is_alike = DTYPES[given.dtype][:2] == DTYPES[target.layout.dtype][:2]
    dtype = given.dtype if is_alike else target.layout.dtype
    return library.allocator(Layout.packed(batch + target.row, dtype, given.gpu))


class Plan:
    """A problem, compiled for one device. Any number of threads and streams may call it at once.

    `device` is "cuda", "cuda:N" or "emulator", and by default WINGBEAT_DEVICE or the current GPU.
    """

    def __init__(
        self,
        problem: Problem | str,
        *,
        device: str | None = None,
        mapping: str | None = None,
        policy: Literal["estimate", "measure"] | None = None,
        seconds: float | None = None,
    ) -> None:
        self._problem = as_problem(problem)
        self._device = str(device or default_device())
        options = native_options(device=self._device, mapping=mapping, policy=policy, seconds=seconds)
        self._native = _native.Plan(self._problem._native, options, self._device)
        self._in_place = bool(self._problem._native.integer(c.PROBLEM_IN_PLACE))
        self._input = Operand.of(self._problem, c.INPUT, "input")
        self._output = Operand.of(self._problem, c.OUTPUT, "output")

    def __call__(self, x: A, out: A | None = None, *, filter: A | PreparedFilter | None = None) -> A:
        """Enqueues the transform on the array's current stream, and returns the result. In place, that is `x`."""
        library, given = adopt(x)
        library.refuse_gradient(given, "a Plan")
        source = self._place(self._input, library, given)
        gpu = source.layout.gpu
        bindings = [(c.INPUT, library.address(given) + source.origin, source.size)]
        if self._in_place:
            if given is not x or (out is not None and out is not x):
                raise ValueError("an inplace plan overwrites its input: pass a plain array, and no other out=")
            library.prepare_to_write(x)
            result, binding = x, (c.OUTPUT, bindings[0][1], source.size)
        else:
            result, binding = self._bind_output(library, source.layout, out)
        bindings.append(binding)
        if filter is not None:
            filter = filter if isinstance(filter, PreparedFilter) else self.prepare_filter(filter)
            if filter.plan is not self or filter.library is not library:
                raise ValueError("the filter must be the same kind of array as the input, and prepared by this plan")
            bindings.append(filter.binding)
        if is_staged(library, gpu, self._device):
            self._native.run_host(bindings)
        else:
            run_bound(library, self._native, gpu, bindings)
        delivered: A = library.deliver(result) if out is None and not self._in_place else result
        return delivered

    def prepare_filter(self, filter: Any) -> PreparedFilter:
        """Transforms a convolution's filters once, on their current stream, for any number of calls."""
        library, given = adopt(filter)
        library.refuse_gradient(given, "a Plan")
        layout, _, size = self._place(Operand.of(self._problem, c.FILTER, "filter"), library, given)
        if is_staged(library, layout.gpu, self._device):
            # Nothing stays on the device between calls on host arrays, so this is only a snapshot.
            memory = library.copy(given)
            return PreparedFilter(self, library, (c.FILTER, library.address(memory), size), memory)
        memory = prepared_filters(library, self._native, layout.gpu, given)
        binding = (c.PREPARED_FILTER, library.address(memory), self._native.integer(c.PLAN_PREPARED_FILTER_BYTES))
        return PreparedFilter(self, library, binding, memory)

    def _place(self, operand: Operand, library: Library, array: Any) -> _Placed:
        placed = _placed(operand, library, library.signature(array))
        if placed.layout.gpu not in (HOST, self._native.gpu):
            gpu = placed.layout.gpu
            raise ValueError(
                f"the {operand.role} is on another device than the plan: make one with device='cuda:{gpu}'"
            )
        return placed

    def _bind_output(self, library: Library, source: Layout, out: Any) -> tuple[Any, Binding]:
        if out is None:
            result = _result_allocator(self._input, self._output, library, source)()
            return result, (c.OUTPUT, library.address(result), len(self._output.layout.span))
        library.prepare_to_write(out)
        layout, origin, size = self._place(self._output, library, out)
        if layout.gpu != source.gpu:
            raise ValueError("out must be on the same device as the input")
        return out, (c.OUTPUT, library.address(out) + origin, size)

    @property
    def problem(self) -> Problem:
        return self._problem

    @property
    def input_shape(self) -> Shape:
        return self._input.layout.shape

    @property
    def output_shape(self) -> Shape:
        return self._output.layout.shape

    @property
    def input_dtype(self) -> str:
        return self._input.layout.dtype

    @property
    def output_dtype(self) -> str:
        return self._output.layout.dtype

    @property
    def workspace_bytes(self) -> int:
        return self._native.integer(c.PLAN_WORKSPACE_BYTES)

    @property
    def device(self) -> str:
        """Its name, such as "NVIDIA H100 80GB HBM3"."""
        return self._native.text(c.PLAN_DEVICE)

    @property
    def mapping(self) -> str:
        return self._native.text(c.PLAN_MAPPING)

    @property
    def origin(self) -> str:
        """Of the mapping: "model", "calibration", "tuning" or "explicit"."""
        return self._native.text(c.PLAN_ORIGIN)

    @property
    def reason(self) -> str:
        return self._native.text(c.PLAN_REASON)

    @property
    def description(self) -> str:
        return self._native.text(c.PLAN_DESCRIPTION)

    @property
    def source(self) -> str:
        return self._native.text(c.PLAN_SOURCE)

    @property
    def predicted_seconds(self) -> float:
        return self._native.real(c.PLAN_PREDICTED_SECONDS)

    def candidates(self) -> list[str]:
        """Legal values of `mapping`, the most promising first."""
        return self._native.candidates()

    def __repr__(self) -> str:
        return f"Plan({str(self._problem)!r}, device={self._device!r})"
