"""Fields through a transform, the caller's function and the opposite transform, as one plan."""

from __future__ import annotations

import math
import numbers
import sys
from collections.abc import Callable, Sequence
from typing import Any, Literal, get_args

from wingbeat import _constants as c
from wingbeat._dispatch import described, is_for_xla, is_torch_compiling, perform_job
from wingbeat._expression import COMPLEX, REAL, TRUTH, trace
from wingbeat._layout import COMPLEX_OF, DTYPES, REAL_OF, Shape, broadcast_shape, packed_strides
from wingbeat._library import Library
from wingbeat._operators import OPERATORS
from wingbeat._problem import Cosines, problem_text
from wingbeat._program import Program, element_text
from wingbeat._spectral import Norm, checked_norm, common_real
from wingbeat._step import Promotion, Step, integers
from wingbeat._tracing import Tracing
from wingbeat._whole_job import ArrayType, Execution, Signature, WholeJob

Via = Literal["fft", "rfft", Cosines, "hadamard"]
_VIAS = get_args(Via)


def _is_complex(via: str, is_spectrum: bool) -> bool:
    return OPERATORS[via].spectrum_is_complex if is_spectrum else OPERATORS[via].signal_is_complex


def _index_text(shape: Shape, batch: Shape, rank: int) -> str:
    """Where a packed array of this shape has its element for the point `at`."""
    terms = []
    for axis, length, stride in zip(range(-len(shape), 0), shape, packed_strides(shape)):
        if length > 1 and axis >= -rank:
            terms.append(f"at.position[{axis + rank}] * {stride}")
        elif length > 1:
            terms.append(f"at.row / {packed_strides(batch)[axis + rank]} % {length} * {stride}")
    return " + ".join(terms) or "0"


class _RoundTrip(WholeJob, kind="roundtrip"):
    """Its arrays are the fields, and then the arrays among `args`."""

    def __init__(self, text: str, sizes: Shape) -> None:
        self._via, direction, self._norm, program = text.split(" ", 3)
        self._inverse, self._sizes, self._program = direction == "inverse", sizes, Program(program)
        self._rank, self._fields = len(sizes), self._program.field_count
        spectrum = (*sizes[:-1], sizes[-1] // 2 + 1) if OPERATORS[self._via].is_halved else sizes
        self._outer, self._middle = (spectrum, sizes) if self._inverse else (sizes, spectrum)

    def signature(self, given: Sequence[ArrayType], promotion: Promotion) -> Signature:
        fields, arrays, rank = given[: self._fields], given[self._fields :], self._rank
        extents = self._extents_of(fields)
        for shape, _ in arrays:
            if any(have != 1 and have != want for have, want in zip(shape[::-1], self._middle[::-1])):
                raise ValueError(
                    f"an argument of the shape {shape} does not broadcast against the middle side, {self._middle}"
                )
        batch = broadcast_shape([shape[:-rank] for shape, _ in given])
        if batch is None:
            raise ValueError(
                f"the leading axes of the fields and arguments do not broadcast: {[each.shape for each in given]}"
            )
        field = ArrayType(batch + extents, self._dtype_of([dtype for _, dtype in fields], promotion))
        return Signature([*[field] * self._fields, *arrays], [field] * len(self._program.results))

    def _extents_of(self, fields: Sequence[ArrayType]) -> Shape:
        extents = fields[0].shape[-self._rank :]
        for shape, _ in fields:
            if len(shape) < self._rank:
                raise ValueError(f"s has {self._rank} axes, and a field of the shape {shape} has fewer")
            if shape[-self._rank :] != extents:
                raise ValueError(
                    f"the fields must match along the transformed axes, and {shape[-self._rank :]} is not {extents}"
                )
        if any(not 1 <= have <= most for have, most in zip(extents, self._outer)):
            side = "spectrum" if self._inverse else "signal"
            raise ValueError(
                f"the fields' extents {extents} must be from 1 to those of the {side}, {self._outer}: "
                "crop them, or enlarge s"
            )
        return extents

    def _dtype_of(self, dtypes: Sequence[str], promotion: Promotion) -> str:
        real = common_real(dtypes, promotion)
        if _is_complex(self._via, self._inverse):
            return COMPLEX_OF.get(real, "complex64")
        if any(dtype in REAL_OF for dtype in dtypes):
            raise TypeError(f"via={self._via!r} takes real fields here: use via='fft' for complex ones")
        return real

    def prepare(self, library: Library, arrays: Sequence[Any], given: Sequence[ArrayType]) -> list[Any]:
        shape, dtype = self.signature(given, library.promotion).results[0]
        fields = [library.as_dtype(array, own.dtype, dtype) for array, own in zip(arrays[: self._fields], given)]
        fields = [field if own.shape == shape else library.broadcast(field, shape) for field, own in zip(fields, given)]
        return [*fields, *arrays[self._fields :]]

    def execution(self, signature: Signature) -> Execution:
        (shape, dtype), arrays = signature.results[0], signature.prepared[self._fields :]
        batch, extents, results = shape[: -self._rank], shape[-self._rank :], len(signature.results)
        options = {"via": self._via, "inverse": self._inverse, "norm": self._norm, "fields": (self._fields, results)}
        options |= {
            "batch": math.prod(batch),
            "modes" if self._inverse else "samples": None if extents == self._outer else extents,
        }
        elements = [
            element_text(array.dtype, number, _index_text(array.shape, batch, self._rank))
            for number, array in enumerate(arrays)
        ]
        counts = {c.INPUT_FIELD: self._fields, c.ARRAY_ARGUMENT: len(arrays), c.OUTPUT_FIELD: results}
        return Execution(
            problem_text("roundtrip", self._sizes, DTYPES[dtype].scalar, options),
            {"between": self._program.as_cuda(elements)},
            [first + place for first, count in counts.items() for place in range(count)],
        )

    def plainly(
        self, tracing: Tracing, arrays: Sequence[Any], numbers: Sequence[float], signature: Signature
    ) -> list[Any]:
        library, (shape, dtype) = tracing.library, signature.results[0]
        real = "float64" if DTYPES[dtype].scalar == "f64" else "float32"

        def widened(array: Any) -> Any:
            own = tracing.dtype_of(array)
            return library.as_dtype(array, own, own if own == "bool" else COMPLEX_OF[real] if own in REAL_OF else real)

        extents = shape[-self._rank :]
        there = Step(self._via, tuple(range(-self._rank, 0)), self._middle, self._inverse, self._norm)
        there = there._replace(
            orthogonalize=self._norm == "ortho", sizes=() if extents == self._outer else self._sizes, keeps_modes=True
        )
        fields = [tracing.apply(there, widened(field)) for field in arrays[: self._fields]]
        sources = {"field": fields, "array": [widened(array) for array in arrays[self._fields :]], "number": numbers}
        values = self._program.evaluate(
            library.namespace, lambda value: library.filled(fields[0], (), value, real), sources
        )
        back = there._replace(lengths=extents, inverse=not self._inverse)
        results = [tracing.apply(back, library.broadcast(value, tuple(fields[0].shape))) for value in values]
        return [library.as_dtype(result, tracing.dtype_of(result), dtype) for result in results]


def _for_compiler(args: Sequence[Any], field: Any) -> Sequence[Any]:
    """Numbers become arrays, since XLA and torch.compile would compile their program again for each value."""
    if is_for_xla(field):
        return [sys.modules["jax"].numpy.asarray(argument) for argument in args]
    if not is_torch_compiling() or not isinstance(field, (torch := sys.modules["torch"]).Tensor):
        return args
    one = field.new_ones((), dtype=torch.float64)
    return [one * each if isinstance(each, (int, float)) and len(args) <= c.MAX_ARGUMENTS else each for each in args]


def _sorted_arguments(args: Sequence[Any]) -> tuple[list[tuple[str, str, int]], list[Any], list[float]]:
    """The source of each argument, the arrays among them, and the parts of the numbers."""
    sources: list[tuple[str, str, int]] = []
    arrays: list[Any] = []
    parts: list[float] = []
    for argument in args:
        if not isinstance(argument, (int, float, numbers.Complex)):
            array, dtype = described(argument)
            sources.append(
                ("array", COMPLEX if "complex" in dtype else TRUTH if "bool" in dtype else REAL, len(arrays))
            )
            arrays.append(array)
        elif isinstance(argument, (int, float, numbers.Real)):
            sources.append(("number", REAL, len(parts)))
            parts.append(float(argument))
        else:
            sources.append(("number", COMPLEX, len(parts)))
            parts += [float(argument.real), float(argument.imag)]
    if max(len(arrays), len(parts)) > c.MAX_ARGUMENTS:
        raise ValueError(
            f"args may hold {c.MAX_ARGUMENTS} arrays and as many real numbers, and has {len(arrays)} and {len(parts)}"
        )
    return sources, arrays, parts


def roundtrip(
    function: Callable[..., Any], *fields: Any, s: int | Sequence[int], via: Via = "fft", inverse: bool = False,
    args: Sequence[Any] = (), norm: Norm = None,
) -> Any:  # fmt: skip
    """Transforms the fields, applies `function` at each point, and transforms what it returns the opposite way.

    The last `len(s)` axes are transformed at the sizes `s`, and the others broadcast. With `inverse` the fields are
    spectra, and the function sees the signal. Fields that are smaller than their side hold its first samples or its
    lowest modes, and so do the results.

    `function` takes one value for each field, and then one for each of `args`: numbers, or arrays that broadcast
    against the middle side. It returns a value or a tuple of them, and so does this call. It is traced into code, so it
    may use Python's operators, abs, .conj(), .real, .imag and wingbeat.math, but not branch on a value.
    """
    sizes = integers(s, "s")
    if via not in _VIAS:
        raise ValueError(f"via must be one of {', '.join(_VIAS)}, not {via!r}")
    if not sizes or min(sizes) < 1:
        raise ValueError(f"s must have the size of each transformed axis, 1 or more, not {s!r}")
    if not isinstance(args, (tuple, list)):
        raise TypeError(f"args must be a tuple, as in args=(x,), not a {type(args).__name__}")
    _check_count(len(fields), "roundtrip is given")
    middle = COMPLEX if _is_complex(via, not inverse) else REAL
    sources, arrays, parts = _sorted_arguments(_for_compiler(args, fields[0]))
    program, is_sequence = trace(
        function, [*[("field", middle, place) for place in range(len(fields))], *sources], middle
    )
    _check_count(program.rpartition(";")[2].count(" ") - 1, "the function returns")
    text = f"{via} {'inverse' if inverse else 'forward'} {checked_norm(norm)} {program}"
    results = perform_job(("roundtrip", text, sizes), [*fields, *arrays], parts)
    return tuple(results) if is_sequence else results[0]


def _check_count(fields: int, subject: str) -> None:
    if not 1 <= fields <= c.MAX_FIELDS:
        raise ValueError(f"{subject} {fields} fields, and a round trip has 1 to {c.MAX_FIELDS} on each side")
