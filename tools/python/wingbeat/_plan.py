"""Plans that the caller makes and keeps. They take any problem, and copy or convert nothing on their own."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

import numpy as np

from wingbeat import _constants as c
from wingbeat import _native
from wingbeat._binding import Call, result_allocator, scalar_binding
from wingbeat._dispatch import is_torch_compiling
from wingbeat._errors import BadRequestError
from wingbeat._kept import with_room
from wingbeat._launch import Binding, bound_runner, filter_preparer, is_staged
from wingbeat._layout import HOST
from wingbeat._library import Library
from wingbeat._operand import Operand
from wingbeat._planning import EMULATOR, default_device, native_options
from wingbeat._problem import Problem, as_problem
from wingbeat._repeat import Repeat

A = TypeVar("A")


@dataclass(frozen=True, kw_only=True)
class ArraySpec:
    """An array that a plan takes, for the whole batch."""

    shape: tuple[int, ...]
    dtype: str
    strides: tuple[int, ...]  # In elements.


def _spec_of(operand: Operand | None) -> ArraySpec | None:
    if operand is None:
        return None
    return ArraySpec(shape=operand.layout.shape, dtype=operand.layout.dtype, strides=operand.layout.strides or ())


@dataclass(frozen=True, eq=False, repr=False)
class PreparedFilter:
    """What Plan.prepare_filter returns. Its contents are private."""

    _plan: Plan
    _library: Library
    _gpu: int
    _binding: Binding
    _memory: Any
    _sign_flags: list[str]  # For a snapshot, which is still to be transformed.
    _home: tuple[int, int]  # The context and the stream that prepared it.
    _leases: dict[int, _native.Lease] = field(default_factory=dict)  # By context.

    def _suits(self, plan: Plan, call: Call | Repeat) -> bool:
        return self._plan is plan and self._library is call.library and self._gpu == call.gpu

    def _note_use(self) -> None:
        """Its allocator knows only of its first stream, so it must be held for any other, and for graphs."""
        if self._gpu == HOST:
            return
        context, stream = place = _current_place(self._library, self._gpu)
        if place != self._home or _native.capture_number(stream, self._gpu):
            if context not in self._leases:
                self._leases[context] = _native.Lease(self._memory, self._gpu)
            self._leases[context].note_use(stream)


def _as_fields(given: Any, count: int, role: str) -> list[Any]:
    if count == 1 or given is None:
        return [given] * count
    if len(given) != count:
        raise ValueError(f"{role} must be a sequence of this plan's {count} fields, and it has {len(given)}")
    return list(given)


def _current_place(library: Library, gpu: int) -> tuple[int, int]:
    return _native.context_for(gpu), library.stream_finder(gpu)()


def _variants(problem: Problem, first: _native.Plan, start: str | None) -> Callable[[int, str], _native.Plan]:
    """The plan for the current context, and with flags for signed residues. All have the first one's mapping."""
    device = EMULATOR if first.gpu == HOST else f"cuda:{first.gpu}"
    first_context = _native.context_for(first.gpu)

    @functools.lru_cache(maxsize=16)
    def variant(context: int, flags: str) -> _native.Plan:
        if context == first_context and not flags:
            return first
        options = native_options(device=device, mapping=first.text(c.PLAN_MAPPING) or None, start=start)
        flagged = problem._derived(flags) if flags else problem
        if flagged._digests != problem._digests:
            raise BadRequestError(f"a file of '{problem}' has changed, and signed arrays need it: make a new Plan")
        return _native.Plan(flagged._native, options, device)

    return variant


class Plan:
    """A problem, compiled for one device. Any number of threads, streams and CUDA contexts may call it at once.

    `device` is "cuda", "cuda:N" or "emulator", and by default WINGBEAT_DEVICE or the current GPU. With
    `start="now"` it runs at once, on slower kernels that give the same bits, until its exact ones are compiled.
    """

    def __init__(
        self,
        problem: Problem | str,
        *,
        device: str | None = None,
        mapping: str | None = None,
        policy: Literal["estimate", "measure"] | None = None,
        seconds: float | None = None,
        start: Literal["compiled", "now"] | None = None,
    ) -> None:
        self._problem = as_problem(problem)
        self._device = str(device or default_device())
        options = native_options(device=self._device, mapping=mapping, policy=policy, seconds=seconds, start=start)
        self._native = with_room(_native.Plan, self._problem._native, options, self._device)
        self._gpu = self._native.gpu
        self._variant = _variants(self._problem, self._native, start)
        self._in_place = bool(self._problem._native.integer(c.PROBLEM_IN_PLACE))
        self._input = Operand.of(self._problem, c.INPUT, "input")
        self._output = Operand.of(self._problem, c.OUTPUT, "output")
        self._output_bytes = self._native.integer(c.PLAN_OUTPUT_BYTES)
        counts = (c.PROBLEM_INPUT_FIELDS, c.PROBLEM_OUTPUT_FIELDS)
        self._fields = [self._problem._native.integer(count) for count in counts]
        self._repeats: dict[tuple[type, ...], Repeat] = {}

    def __call__(
        self,
        x: A | Sequence[A] | None,
        out: A | Sequence[A] | None = None,
        *,
        filter: A | PreparedFilter | None = None,
        scales: A | None = None,
        statistics: A | None = None,
        arrays: Sequence[A] = (),
        scalars: Sequence[np.generic] = (),
    ) -> A:
        """Enqueues the transform on the arrays' current stream, and returns the result. In place, that is `x`.

        A plan with quantize= fills `scales`, and an instrumented one fills `statistics`, which is 32 64-bit integers.
        The problem's code has `arrays` as at.pointer, and `scalars` as at.scalar. A side of several fields is a
        sequence of arrays.
        """
        result: A
        if is_torch_compiling():
            from wingbeat import _torch_compile

            result = _torch_compile.outside_graph(
                with_room, self._run, x, out, filter, scales, statistics, arrays, scalars
            )
        else:
            result = with_room(self._run, x, out, filter, scales, statistics, arrays, scalars)
        return result

    def _run(
        self, x: Any, out: Any, filter: Any, scales: Any, statistics: Any, arrays: Sequence[Any], scalars: Sequence[Any]
    ) -> Any:
        if self._in_place:
            if out is not None and out is not x:
                raise ValueError("an inplace plan overwrites its input: leave out= away")
            out = None
        if len(arrays) > c.MAX_ARGUMENTS or len(scalars) > c.MAX_ARGUMENTS:
            raise ValueError(f"code takes at most {c.MAX_ARGUMENTS} arrays and as many scalars")
        inputs, outs = _as_fields(x, self._fields[0], "the input"), _as_fields(out, self._fields[1], "out")
        given = (*inputs, *outs, scales, statistics, *arrays)
        held = list(map(scalar_binding, range(c.SCALAR_ARGUMENT, c.SCALAR_ARGUMENT + len(scalars)), scalars))
        others = [binding for binding, _ in held] if held else []
        prepared = filter if filter is None or isinstance(filter, PreparedFilter) else self._prepare(filter)
        if prepared:
            others.append(prepared._binding)

        repeat = self._repeats.get(tuple(map(type, given)))
        made = repeat(given, others) if repeat and (not prepared or prepared._suits(self, repeat)) else None
        if repeat and made is not None:
            library = repeat.library
        else:
            call, made = self._bind(inputs, outs, scales, statistics, arrays)
            self._run_checked(call, given, prepared, others)
            library = call.library
        if prepared and prepared is filter:
            prepared._note_use()
        if made:
            outs = [library.deliver(made.pop(0)) if array is None else array for array in outs]
        return x if self._in_place else tuple(outs) if len(outs) > 1 else outs[0]

    def _bind(
        self, inputs: list[Any], outs: list[Any], scales: Any, statistics: Any, arrays: Sequence[Any]
    ) -> tuple[Call, list[Any]]:
        """Checks the arrays, and makes the outputs that are missing."""
        if (inputs[0] is None) != (self._input is None):
            raise ValueError("the input must be None if, and only if, the problem has itype=none")
        first = next((array for array in (inputs[0], outs[0], *arrays) if array is not None), np.empty(0))
        call, made = Call(first, self._gpu), []
        for number, array in enumerate(inputs if self._input else (), c.INPUT_FIELD):
            call.bind(number, self._input, array, is_written=self._in_place)
        if 0 < len(call.sign_flags) < len(inputs):
            raise TypeError("the fields must be all signed or all unsigned")
        for number, array in enumerate(outs, c.OUTPUT_FIELD):
            if self._in_place:
                call.bind_first_again(number)
            elif self._output is None:
                if array is not None:
                    raise ValueError("a problem with otype=none has no output: leave out= away")
            elif array is None:
                allocate = result_allocator(self._input, self._output, call.library, call.layout)
                made.append(call.make_output(number, allocate, self._output_bytes))
            else:
                call.bind(number, self._output, array, is_written=True)
        if scales is not None:
            call.bind(c.SCALES, self._scales, scales, is_written=True)
        if statistics is not None:
            call.bind(c.STATISTICS, None, statistics, is_written=True)
        for number, array in enumerate(arrays, c.ARRAY_ARGUMENT):
            call.bind_argument(number, array)
        return call, made

    def _run_checked(
        self, call: Call, given: Sequence[Any], filter: PreparedFilter | None, others: list[Binding]
    ) -> None:
        if filter:
            if not filter._suits(self, call):
                raise ValueError("the filter must be the same kind of array as the input, and prepared by this plan")
            call.sign_flags += filter._sign_flags
        native = self._native_for(call)
        if is_staged(call.library, call.gpu, self._device):
            native.run_host(call.bindings + others)
            call.check_stand_ins()
            return
        bound_runner(call.library, native, call.gpu)(call.bindings + others, ())
        if call.can_repeat:
            self._repeats[tuple(map(type, given))] = Repeat(call, native, given)

    def _native_for(self, call: Call) -> _native.Plan:
        return self._variant(_native.context_for(self._gpu), " ".join(dict.fromkeys(call.sign_flags)))

    def prepare_filter(self, filter: Any) -> PreparedFilter:
        """Transforms a convolution's filters once, on their current stream, for any number of calls."""
        return with_room(self._prepare, filter)

    def _prepare(self, filter: Any) -> PreparedFilter:
        if self._problem.operator != "convolve":
            raise ValueError("only a plan for convolve takes a filter")
        call = Call(filter, self._gpu)
        call.bind(c.FILTER, Operand.of(self._problem, c.FILTER, "filter"), filter)
        library, given = call.library, call.library.adopt(filter)
        if is_staged(library, call.gpu, self._device):
            # Nothing stays on the device between calls on host arrays, so this is only a snapshot.
            memory, flags = library.copy(given), call.sign_flags
            number, attribute = c.FILTER, c.PLAN_FILTER_BYTES
        else:
            memory, flags = filter_preparer(library, self._native_for(call), call.gpu)(given), []
            number, attribute = c.PREPARED_FILTER, c.PLAN_PREPARED_FILTER_BYTES
        binding = (number, library.address(memory), self._native.integer(attribute))
        return PreparedFilter(self, library, call.gpu, binding, memory, flags, _current_place(library, call.gpu))

    @functools.cached_property
    def _scales(self) -> Operand | None:
        if not self._problem._native.has_option("quantize"):
            raise ValueError("only a plan with quantize= has scales")
        return Operand.of(self._problem, c.SCALES, "array of scales")

    @property
    def problem(self) -> Problem:
        return self._problem

    @property
    def input(self) -> ArraySpec | None:
        return _spec_of(self._input)

    @property
    def output(self) -> ArraySpec | None:
        return _spec_of(self._output)

    @property
    def scales(self) -> ArraySpec | None:
        return _spec_of(self._scales) if self._problem._native.has_option("quantize") else None

    @property
    def is_compiled(self) -> bool:
        """Whether it has its exact kernels."""
        return bool(self._native.integer(c.PLAN_IS_COMPILED))

    @property
    def workspace_bytes(self) -> int:
        return self._native.integer(c.PLAN_WORKSPACE_BYTES)

    @property
    def device(self) -> str:
        """Its name, such as "NVIDIA H100 80GB HBM3"."""
        return self._native.text(c.PLAN_DEVICE)

    @property
    def architecture(self) -> str:
        return self._native.text(c.PLAN_ARCHITECTURE)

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

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is planned afresh, so that a model which holds a plan can be copied and saved."""
        mapping = self.mapping if self.origin == "explicit" else None
        return functools.partial(Plan, device=self._device, mapping=mapping), (self._problem,)

    def __repr__(self) -> str:
        return f"Plan({str(self._problem)!r}, device={self._device!r})"
