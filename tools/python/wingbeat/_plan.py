"""Plans that the caller makes and keeps. They take any problem, and copy or convert nothing on their own."""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

import numpy as np

from wingbeat import _constants as c
from wingbeat import _native
from wingbeat._binding import Call, result_allocator
from wingbeat._calls import adopt
from wingbeat._dispatch import is_torch_compiling
from wingbeat._errors import BadRequestError
from wingbeat._kept import with_room
from wingbeat._launch import Binding, Launch, bound_runner, filter_preparer, is_staged, launch_on_device
from wingbeat._layout import HOST
from wingbeat._library import Library
from wingbeat._operand import Operand
from wingbeat._planning import EMULATOR, default_device, native_options
from wingbeat._problem import Problem, as_problem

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

    def _note_use(self) -> None:
        """Its allocator knows only of its first stream, so it must be held for any other, and for graphs."""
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
        self._shortcut: tuple[Hashable, Launch | None] = None, None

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
        records = (scales, statistics)
        if is_torch_compiling():
            from wingbeat import _torch_compile

            result = _torch_compile.outside_graph(with_room, self._run, x, out, filter, records, arrays, scalars)
            return result
        has_extras = not (filter is None and scales is None and statistics is None) or len(arrays) + len(scalars) > 0
        if x is None or out is not None or has_extras or max(self._fields) > 1:
            result = with_room(self._run, x, out, filter, records, arrays, scalars)
        else:
            result = with_room(self._run_alone, x)
        return result

    def _run_alone(self, x: Any) -> Any:
        """An input like one that has just passed every check needs none."""
        library, given = adopt(x)
        library.require_data(given, "a Plan")
        key = (library, library.signature(given), _native.context_for(self._gpu))
        known, launch = self._shortcut
        if launch and key == known:
            return launch(given, None, None)
        result = self._run(x, None, None, (None, None), (), ())
        self._shortcut = key, self._shortcut_for(given)
        return result

    def _shortcut_for(self, x: Any) -> Launch | None:
        call = Call(x, self._gpu)
        library, layout, source = call.library, call.layout, self._input
        if self._in_place or is_staged(library, layout.gpu, self._device) or not source or not self._output:
            return None
        has_signed_limbs = source.modulus_bits > 64 and layout.dtype == "int64"  # Their values are checked.
        if has_signed_limbs or source.spelled_for(layout.dtype).origin_in(layout) != 0:
            return None
        call.bind(c.INPUT, source, x)
        allocate = result_allocator(source, self._output, library, layout)
        return launch_on_device(library, self._native_for(call), layout.gpu, allocate)

    def _native_for(self, call: Call) -> _native.Plan:
        return self._variant(_native.context_for(self._gpu), " ".join(dict.fromkeys(call.sign_flags)))

    def _run(
        self, x: Any, out: Any, filter: Any, records: tuple[Any, Any], arrays: Sequence[Any], scalars: Sequence[Any]
    ) -> Any:
        scales, statistics = records
        was_prepared = isinstance(filter, PreparedFilter)
        if (x is None) != (self._input is None):
            raise ValueError("the input must be None if, and only if, the problem has itype=none")
        inputs, outs = _as_fields(x, self._fields[0], "the input"), _as_fields(out, self._fields[1], "out")
        first = next((array for array in (inputs[0], outs[0], *arrays) if array is not None), np.empty(0))
        call = Call(first, self._gpu)
        for place, given in enumerate(inputs if x is not None else ()):
            call.bind(c.INPUT_FIELD + place, self._input, given, is_written=self._in_place)
        if 0 < len(call.sign_flags) < len(inputs):
            raise TypeError("the fields must be all signed or all unsigned")
        results = [self._bind_output(call, c.OUTPUT_FIELD + place, x, given) for place, given in enumerate(outs)]
        if filter is not None:
            filter = filter if was_prepared else self._prepare(filter)
            if (filter._plan, filter._library, filter._gpu) != (self, call.library, call.gpu):
                raise ValueError("the filter must be the same kind of array as the input, and prepared by this plan")
            call.bindings.append(filter._binding)
            call.sign_flags += filter._sign_flags
        if scales is not None:
            call.bind(c.SCALES, self._scales, scales, is_written=True)
        if statistics is not None:
            call.bind(c.STATISTICS, None, statistics, is_written=True)
        if max(len(arrays), len(scalars)) > c.MAX_ARGUMENTS:
            raise ValueError(f"code takes at most {c.MAX_ARGUMENTS} arrays and as many scalars")
        for place, array in enumerate(arrays):
            call.bind_argument(c.ARRAY_ARGUMENT + place, array)
        for place, value in enumerate(scalars):
            call.bind_scalar(c.SCALAR_ARGUMENT + place, value)
        if is_staged(call.library, call.gpu, self._device):
            self._native_for(call).run_host(call.bindings)
            call.check_stand_ins()
        else:
            bound_runner(call.library, self._native_for(call), call.gpu)(call.bindings, ())
            if was_prepared:
                filter._note_use()
        if out is None and self._output is not None and not self._in_place:
            results = [call.library.deliver(result) for result in results]
        return tuple(results) if len(results) > 1 else results[0]

    def _bind_output(self, call: Call, number: int, x: Any, out: Any) -> Any:
        if self._in_place:
            if out is not None and out is not x:
                raise ValueError("an inplace plan overwrites its input: leave out= away")
            _, address, size = call.bindings[0]
            call.add(number, address, size, x)
            return x
        if self._output is None:
            if out is not None:
                raise ValueError("a problem with otype=none has no output: leave out= away")
        elif out is None:
            out = call.library.keep(result_allocator(self._input, self._output, call.library, call.layout)())
            call.add(number, call.library.address(out), self._output_bytes, out)
        else:
            call.bind(number, self._output, out, is_written=True)
        return out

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
