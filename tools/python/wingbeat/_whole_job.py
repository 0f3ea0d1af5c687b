"""Whole jobs: one plan with code of its own, which takes several arrays and numbers and gives several arrays.

A function turns its arguments into a *call*: the name of a kind of job, text, and sizes. Those are plain enough to be a
key, and the arguments of PyTorch's operator. Each job can also be done by plain transforms, which give its derivatives.
"""

from __future__ import annotations

import abc
import struct
from collections.abc import Callable, Hashable, Sequence
from typing import Any, ClassVar, NamedTuple

from wingbeat import _constants as c
from wingbeat import _native
from wingbeat._kept import KEPT, with_room
from wingbeat._launch import Runner, bound_runner, is_staged
from wingbeat._layout import Layout, Shape
from wingbeat._library import Library
from wingbeat._planning import device_for
from wingbeat._step import Promotion
from wingbeat._tracing import Tracing

JobCall = tuple[str, str, Shape]


class ArrayType(NamedTuple):
    shape: Shape
    dtype: str


class Execution(NamedTuple):
    problem: str
    code: dict[str, str]  # By its option: load, store or between.
    operands: list[int]  # The number of each prepared array, and then of each result.
    integers: Shape = ()  # For at.scalar, of 64 bits. A job has either these or the caller's numbers.

    def native_problem(self) -> _native.Problem:
        load, store, between = [self.code.get(option, "") for option in ("load", "store", "between")]
        return _native.Problem(self.problem, load, store, [], between)


class Signature(NamedTuple):
    prepared: list[ArrayType]  # What the plan takes.
    results: list[ArrayType]
    signs: tuple[bool, ...] = ()  # For residues: whether each prepared array's top bit is a sign.


class WholeJob(abc.ABC):
    _kinds: ClassVar[dict[str, Callable[[str, Shape], WholeJob]]] = {}

    def __init_subclass__(cls, kind: str = "") -> None:
        WholeJob._kinds[kind] = cls

    @staticmethod
    def of(call: JobCall) -> WholeJob:
        return WholeJob._kinds[call[0]](call[1], call[2])

    @abc.abstractmethod
    def signature(self, given: Sequence[ArrayType], promotion: Promotion) -> Signature:
        """It checks the arrays. Their sizes may be symbols."""

    @abc.abstractmethod
    def prepare(self, library: Library, arrays: Sequence[Any], given: Sequence[ArrayType]) -> list[Any]:
        """The arrays that the signature names, by the library's own operations."""

    @abc.abstractmethod
    def execution(self, signature: Signature) -> Execution: ...

    @abc.abstractmethod
    def plainly(
        self, tracing: Tracing, arrays: Sequence[Any], numbers: Sequence[float], signature: Signature
    ) -> list[Any]:
        """The results from the prepared arrays, by plain transforms and the library's own operations."""

    def broadcasts(self, place: int) -> bool:
        """Whether this array's leading axes broadcast against the others'."""
        return True

    def value_check(self, library: Library, arrays: Sequence[Any], signature: Signature) -> Callable[[], None]:
        """The result raises if the arrays' values make the job meaningless, and the host can read them.

        It is called once the job is enqueued, so that the GPU has work while the host waits for those values.
        """
        return _accept


def _accept() -> None:
    pass


def types_of(tracing: Tracing, arrays: Sequence[Any]) -> list[ArrayType]:
    return [ArrayType(tuple(array.shape), tracing.dtype_of(array)) for array in arrays]


def plain_results(job: WholeJob, tracing: Tracing, arrays: Sequence[Any], numbers: Sequence[float]) -> list[Any]:
    given = types_of(tracing, arrays)
    signature = job.signature(given, tracing.library.promotion)
    return job.plainly(tracing, job.prepare(tracing.library, arrays, given), numbers, signature)


def batched(
    job: WholeJob, library: Library, perform: Callable[[list[Any]], Sequence[Any]], size: int,
    axes: Sequence[int | None], arrays: Sequence[Any],
) -> list[Any]:  # fmt: skip
    """The job over one more axis, which each array has at its place in `axes`, or lacks. The results' is first."""
    moved = [array if axis is None else library.move_axis(array, axis, 0) for array, axis in zip(arrays, axes)]
    if all(axis is None or job.broadcasts(place) for place, axis in enumerate(axes)):
        rank = max(array.ndim + (axis is None) for array, axis in zip(moved, axes))
        aligned = [
            array if axis is None else array[:, *[None] * (rank - array.ndim)] for array, axis in zip(moved, axes)
        ]
        return list(perform(aligned))
    rows = [perform([array if axis is None else array[row] for array, axis in zip(moved, axes)]) for row in range(size)]
    return [library.namespace.stack(results) for results in zip(*rows)]


def _bits_of(number: float) -> int:
    return int.from_bytes(struct.pack("<d", number), "little")


def _launch_for(library: Library, call: JobCall, signatures: Sequence[Hashable]) -> Callable[..., list[Any]]:
    layouts = [library.layout(each) for each in signatures]
    gpu, job = layouts[0].gpu, WholeJob.of(call)
    if any(layout.gpu != gpu for layout in layouts):
        raise ValueError("all the arrays must be on the same device")
    given = [ArrayType(layout.shape, layout.dtype) for layout in layouts]
    signature = job.signature(given, library.promotion)
    is_ready = signature.prepared == given and all(layout.is_packed for layout in layouts)
    operands = [Layout.packed(*each, gpu) for each in (*signature.prepared, *signature.results)]
    allocators = [library.allocator(layout) for layout in operands[len(signature.prepared) :]]
    if not operands[-1].span:
        return lambda arrays, numbers: [library.deliver(allocate()) for allocate in allocators]
    execution = job.execution(signature)
    plan = KEPT.make_plan(execution.native_problem(), device := device_for(gpu))
    places = [(number, len(layout.span)) for number, layout in zip(execution.operands, operands, strict=True)]
    stages: Runner = lambda bindings, made: plan.run_host(bindings)
    run = stages if is_staged(library, gpu, device) else bound_runner(library, plan, gpu)
    address, keep, deliver = library.address, library.keep, library.deliver

    def launch(arrays: Sequence[Any], numbers: Sequence[float]) -> list[Any]:
        check_values = job.value_check(library, arrays, signature)
        if not is_ready:
            arrays = [keep(library.pack(array)) for array in job.prepare(library, arrays, given)]
        results = [allocate() for allocate in allocators]
        bindings = [(number, address(array), size) for (number, size), array in zip(places, (*arrays, *results))]
        for place, bits in enumerate(execution.integers or map(_bits_of, numbers)):
            bindings.append((c.SCALAR_VALUE + place, bits, 8))
        run(bindings, results)
        check_values()
        return [deliver(result) for result in results]

    return launch


def _launch(library: Library, call: JobCall, arrays: Sequence[Any], numbers: Sequence[float]) -> list[Any]:
    signatures = tuple([library.signature(array) for array in arrays])
    results: list[Any] = KEPT.use(_launch_for, (library, call, signatures)).launch(arrays, numbers)
    return results


def run_job(library: Library, call: JobCall, arrays: Sequence[Any], numbers: Sequence[float]) -> list[Any]:
    """For arrays that the library has adopted."""
    return with_room(_launch, library, call, arrays, numbers)
