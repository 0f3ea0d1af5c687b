"""A round trip as a whole job: its arrays' types, its plan, and the same by plain transforms."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from wingbeat import _constants as c
from wingbeat import _residues
from wingbeat._layout import COMPLEX_OF, DTYPES, REAL_OF, Shape, broadcast_shape, packed_strides
from wingbeat._library import Library
from wingbeat._operators import OPERATORS
from wingbeat._problem import problem_text
from wingbeat._program import Program, ResidueProgram, element_text, stored_element_text
from wingbeat._spectral import common_real
from wingbeat._step import Promotion, Step
from wingbeat._tracing import Tracing
from wingbeat._whole_job import ArrayType, Execution, Signature, WholeJob


def is_complex(via: str, is_spectrum: bool) -> bool:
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


class RoundTrip(WholeJob, kind="roundtrip"):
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
        if is_complex(self._via, self._inverse):
            return COMPLEX_OF.get(real, "complex64")
        if any(dtype in REAL_OF for dtype in dtypes):
            raise TypeError(f"via={self._via!r} takes real fields here: use via='fft' for complex ones")
        return real

    def prepare(self, library: Library, arrays: Sequence[Any], given: Sequence[ArrayType]) -> list[Any]:
        shape, dtype = self.signature(given, library.promotion).results[0]
        fields = [library.as_dtype(array, own.dtype, dtype) for array, own in zip(arrays[: self._fields], given)]
        fields = [field if own.shape == shape else library.broadcast(field, shape) for field, own in zip(fields, given)]
        return [*fields, *arrays[self._fields :]]

    def _element(self, signature: Signature, number: int, index: str) -> str:
        """Code that reads one of the arrays among `args`."""
        return element_text(signature.prepared[self._fields + number].dtype, number, index)

    def execution(self, signature: Signature) -> Execution:
        (shape, dtype), arrays = signature.results[0], signature.prepared[self._fields :]
        batch, extents, results = shape[: -self._rank], shape[-self._rank :], len(signature.results)
        options = {"via": self._via, "inverse": self._inverse, "norm": self._norm, "fields": (self._fields, results)}
        options |= {
            "batch": math.prod(batch),
            "modes" if self._inverse else "samples": None if extents == self._outer else extents,
        }
        elements = [
            self._element(signature, number, _index_text(array.shape, batch, self._rank))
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


class ResidueTrip(RoundTrip, kind="residue-trip"):
    """One by an ntt. Its text starts with the field's options and a bar."""

    def __init__(self, text: str, sizes: Shape) -> None:
        self._field, text = text.split("|")
        super().__init__(text, sizes)
        self._program = ResidueProgram(text.split(" ", 3)[3])
        self._moduli = _residues.moduli_named(" ".join([word for word in self._field.split() if _names_primes(word)]))
        self._bits = _residues.bits_of(self._moduli)
        if self._bits > 64:
            raise ValueError("roundtrip takes primes of up to 64 bits: for wider ones, make a Plan of its problem")

    def signature(self, given: Sequence[ArrayType], promotion: Promotion) -> Signature:
        for shape, dtype in given:
            _residues.needs_limbs(shape, dtype, self._bits)
        prepared, results, _ = super().signature(given, promotion)
        batch, extents, count = results[0].shape[: -self._rank], results[0].shape[-self._rank :], len(self._moduli)
        if extents != self._sizes:
            raise ValueError(f"via='ntt' takes whole fields, {self._sizes}, not {extents}: extend them with zeros")
        if count > 1 and (not batch or batch[-1] % count):
            raise ValueError(f"the {count} moduli take turns along the last batch axis, and the batch is {batch}")
        return Signature(
            prepared, results, tuple([_residues.has_sign(each.dtype, self._bits, promotion) for each in given])
        )

    def _dtype_of(self, dtypes: Sequence[str], promotion: Promotion) -> str:
        if len(set(dtypes)) > 1:
            raise TypeError(f"via='ntt' takes fields of one dtype, not {', '.join(dtypes)}")
        return _residues.words_for(dtypes[:1], self._bits, promotion)[0]

    def _element(self, signature: Signature, number: int, index: str) -> str:
        dtype, is_signed = signature.prepared[self._fields + number].dtype, signature.signs[self._fields + number]
        return stored_element_text(f"u{dtype}" if dtype.startswith("int") and not is_signed else dtype, number, index)

    def execution(self, signature: Signature) -> Execution:
        execution = super().execution(signature)
        return execution._replace(problem=f"{execution.problem} {self._field}{' isigned' * signature.signs[0]}")

    def plainly(
        self, tracing: Tracing, arrays: Sequence[Any], numbers: Sequence[float], signature: Signature
    ) -> list[Any]:
        raise TypeError("a round trip of residues has no derivatives, and runs on one device: call it outside those")


def _names_primes(option: str) -> bool:
    return option.startswith(("field=", "modulus="))
