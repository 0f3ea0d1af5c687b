"""A traced program as CUDA for a kernel, and as an array library's own operations for its derivatives."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from wingbeat._expression import COMPLEX, REAL, TRUTH
from wingbeat._layout import DTYPES, REAL_OF

_TYPES = {REAL: "real", COMPLEX: "complex<real>", TRUTH: "bool"}
_SCALARS = {
    "u8": "uint8_t", "i8": "int8_t", "i16": "int16_t", "u16": "uint16_t", "u32": "uint32_t", "u64": "uint64_t",
    "f8e4m3": "Float8E4M3", "f8e5m2": "Float8E5M2", "f16": "Half", "bf16": "BFloat", "f32": "float", "f64": "double",
}  # fmt: skip
_SPECIAL_CONSTANTS = {"inf": "INFINITY", "-inf": "-INFINITY", "nan": "NAN"}

# Any other operation is a function of that name in CUDA and in the array libraries.
_OPERATORS: dict[str, tuple[str, Callable[..., Any]]] = {
    "add": ("{} + {}", operator.add),
    "subtract": ("{} - {}", operator.sub),
    "multiply": ("{} * {}", operator.mul),
    "divide": ("{} / {}", operator.truediv),
    "divide_by_complex": ("scaled_quotient({}, {})", operator.truediv),
    "negative": ("-{}", operator.neg),
    "less": ("{} < {}", operator.lt),
    "less_equal": ("{} <= {}", operator.le),
    "equal": ("{} == {}", operator.eq),
    "logical_and": ("{} && {}", operator.and_),
    "logical_or": ("{} || {}", operator.or_),
    "logical_not": ("!{}", operator.invert),
    "real": ("{}.re", operator.attrgetter("real")),
    "imag": ("{}.im", operator.attrgetter("imag")),
    "complex": ("{{{}, {}}}", lambda real, imaginary: real + 1j * imaginary),
}


def stored_element_text(dtype: str, number: int, index: str) -> str:
    """Code that reads an array argument's element."""
    scalar = f"{dtype}_t" if dtype.startswith("int") else _SCALARS[DTYPES[dtype].scalar]
    return f"at.pointer<const {f'complex<{scalar}>' if dtype in REAL_OF else scalar}>({number})[{index}]"


def element_text(dtype: str, number: int, index: str) -> str:
    """The same as a real, or as a complex<real>."""
    return f"as_value<{_TYPES[COMPLEX if dtype in REAL_OF else REAL]}>({stored_element_text(dtype, number, index)})"


class _Line(NamedTuple):
    operation: str
    kind: str
    operands: list[str]

    @property
    def taken(self) -> list[int]:
        """The earlier lines that it computes from."""
        return [] if self.operation in ("field", "array", "number", "constant") else [int(n) for n in self.operands]


class Program:
    _types = _TYPES

    def __init__(self, text: str) -> None:
        *self._lines, last = [_Line(words[0], words[1], words[2:]) for words in map(str.split, text.split(";"))]
        self.results = [int(line) for line in last.operands]
        self.field_count = sum(line.operation == "field" for line in self._lines)

    def as_cuda(self, array_elements: Sequence[str]) -> str:
        """The function for between=, given the code that reads each array at the point."""
        body = [
            f"  const {self._types[line.kind]} v{number} = {self._expression(line, array_elements)};\n"
            for number, line in enumerate(self._lines)
        ]
        body += [f"  out[{field}] = v{line};\n" for field, line in enumerate(self.results)]
        return f"WB_INLINE void between(const Value* in, Value* out, const Element& at) {{\n{''.join(body)}}}\n"

    def _expression(self, line: _Line, array_elements: Sequence[str]) -> str:
        operation, kind, (first, *_) = line
        if operation == "field":
            return f"in[{first}]"
        if operation == "array":
            return array_elements[int(first)] + (" != 0" if kind == TRUTH else "")
        if operation == "number":
            parts = [f"real(at.scalar<double>({int(first) + part}))" for part in range(2 if kind == COMPLEX else 1)]
            return f"{{{', '.join(parts)}}}"
        if operation == "constant":
            return f"real({_SPECIAL_CONSTANTS.get(first, first)})"
        operands = [f"v{each}" for each in line.operands]
        if operation == "divide" and kind == COMPLEX:  # One division for both parts, as in NumPy.
            return "{} * (1 / {})".format(*operands)
        if operation in ("where", "count"):
            return "{} ? {} : {}".format(*operands, "real(1)", "real(0)")
        return (
            _OPERATORS[operation][0].format(*operands)
            if operation in _OPERATORS
            else f"{operation}({', '.join(operands)})"
        )

    def evaluate(
        self, namespace: Any, constant: Callable[[float], Any], sources: dict[str, Sequence[Any]]
    ) -> list[Any]:
        """`sources` has the fields, arrays and numbers, and `constant` makes a real array of no axes."""

        def value_of(line: _Line, taken: list[Any]) -> Any:
            operation, kind, (first, *_) = line
            if operation == "number":
                parts = [constant(part) for part in sources[operation][int(first) :][: 2 if kind == COMPLEX else 1]]
                return _OPERATORS["complex"][1](*parts) if kind == COMPLEX else parts[0]
            if operation in sources:
                return sources[operation][int(first)]
            if operation == "constant":
                return constant(float(first))
            if operation == "count":
                return namespace.where(taken[0], constant(1), constant(0))
            return (_OPERATORS[operation][1] if operation in _OPERATORS else getattr(namespace, operation))(*taken)

        values: list[Any] = []
        for line in self._lines:
            values.append(value_of(line, [values[each] for each in line.taken]))

        # Where `where` passes a branch over, its slope may be infinite, and zero times that would make the whole
        # gradient NaN. So each branch is computed again, from ones wherever it is not needed.
        def guarded(number: int, mask: Any) -> Any:
            is_safe = mask is None or masks.get(number) is mask or self._lines[number].kind == TRUTH
            return values[number] if is_safe else namespace.where(mask, values[number], constant(1))

        masks = self._where_needed(values)
        for number in sorted(masks) if any(mask is not None for mask in masks.values()) else ():
            line = self._lines[number]
            values[number] = value_of(line, [guarded(each, masks[number]) for each in line.taken])
        return [values[line] for line in self.results]

    def _where_needed(self, values: Sequence[Any]) -> dict[int, Any]:
        """For each computed number that reaches a result, the points at which it does. None stands for all."""
        masks: dict[int, Any] = dict.fromkeys(self.results)
        for number, line in reversed(list(enumerate(self._lines))):
            if number not in masks:
                continue
            mask, wishes = masks[number], [masks[number]] * len(line.taken)
            if line.operation == "where":
                condition = values[line.taken[0]]
                wishes[1:] = [side if mask is None else mask & side for side in (condition, ~condition)]
            for each, wish in zip(line.taken, wishes):
                if self._lines[each].taken and self._lines[each].kind != TRUTH:
                    had = masks.get(each, wish)
                    masks[each] = wish if had is wish else None if had is None or wish is None else had | wish
        return masks


class ResidueProgram(Program):
    """Each integer is taken modulo the prime of the first field."""

    _types = _TYPES | {REAL: "Value"}

    def _expression(self, line: _Line, array_elements: Sequence[str]) -> str:
        operation, kind, (first, *_) = line
        if operation == "number":
            high, low = [f"int64_t(at.scalar<double>({int(first) + part}))" for part in range(2)]
            return f"Value::of({high}, in[0]) * {2**32}ULL + {low}"
        if operation == "constant":
            return f"{'-' * (int(first) < 0)}Value::of({abs(int(first))}ULL, in[0])"
        if operation == "count":
            return f"Value::of(v{first} ? 1 : 0, in[0])"
        expression = super()._expression(line, array_elements)
        return f"Value::of({expression}, in[0])" if operation == "array" and kind == REAL else expression
