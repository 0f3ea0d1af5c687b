"""Traces an ordinary function of numbers into a program, by calling it on values that record what is done to them.

A program is text, so that it can be a key, and an argument of PyTorch's operator. Each line is an operation, the kind
of its result, and the lines that it takes. `lambda f, g: 2 * f * g` with a complex field and a real array is

    field c 0;array r 0;constant r 2.0;multiply c 2 0;multiply c 3 1;results - 4

All of this is plain enough for torch.compile to trace.
"""

from __future__ import annotations

import numbers
import os
import traceback
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

REAL, COMPLEX, TRUTH = "r", "c", "t"

_ON_RESIDUES = (
    "add", "subtract", "multiply", "negative", "equal", "where", "count", "logical_and", "logical_or", "logical_not",
)  # fmt: skip

_CURE = "Write it with Python's operators, abs(), .conj(), .real, .imag and wingbeat.math"


def _text_of(number: Any) -> str:
    """torch.compile may know a number only as a symbol. Formatting settles its value, where repr() would fail."""
    return f"{float(number)}"


class Value:
    """Stands for a field or an argument at one point, or for what has been computed from those."""

    __slots__ = ("kind", "line", "lines")
    __array_ufunc__ = None  # So that NumPy's scalars leave their operators to this class.

    def __init__(self, lines: list[str], kind: str, operation: str, operands: str) -> None:
        self.lines, self.kind, self.line = lines, kind, len(lines)
        lines.append(f"{operation} {kind} {operands}")

    def then(self, operation: str, kind: str, *others: Value) -> Value:
        """The operation on this value and the others."""
        operands = str(self.line)
        for other in others:
            operands += f" {other.line}"
        return self.__class__(self.lines, kind, operation, operands)

    def beside(self, other: Any) -> Value:
        """A value or a number, as a value of this trace."""
        if isinstance(other, Value):
            if other.lines is not self.lines:
                raise TypeError("this value was kept from another call: pass what it stood for in args=")
            return other
        if isinstance(other, bool):
            return self.beside(float(other)).truth()
        if isinstance(other, (int, float, numbers.Real)):
            return Value(self.lines, REAL, "constant", _text_of(other))
        if isinstance(other, numbers.Complex):
            return self.beside(other.real).with_imaginary(other.imag)
        raise TypeError(f"a {type(other).__name__} cannot be a constant of the code: pass arrays in args=")

    def number(self) -> Value:
        """True counts as 1."""
        return self.then("count", REAL) if self.kind == TRUTH else self

    def truth(self) -> Value:
        return self if self.kind == TRUTH else self != 0

    def only_real(self, purpose: str) -> Value:
        if self.kind == COMPLEX:
            raise TypeError(f"{purpose} takes real values, and this one is complex: take its abs() or .real first")
        return self.number()

    def with_imaginary(self, imaginary: Any) -> Value:
        return self.number().then("complex", COMPLEX, self.beside(imaginary))

    def as_complex(self) -> Value:
        return self if self.kind == COMPLEX else self.with_imaginary(0)

    def _arithmetic(self, operation: str, other: Any) -> Value:
        first, second = self.number(), self.beside(other).number()
        if operation == "divide" and second.kind == COMPLEX:
            operation, first = "divide_by_complex", first.as_complex()
        return first.then(operation, REAL if first.kind == second.kind == REAL else COMPLEX, second)

    def _order(self, operation: str, other: Any) -> Value:
        return self.only_real("a comparison").then(operation, TRUTH, self.beside(other).only_real("a comparison"))

    def _logic(self, operation: str, other: Any) -> Value:
        second = self.beside(other)
        if self.kind != TRUTH or second.kind != TRUTH:
            raise TypeError("& and | join comparisons: put each in brackets, as in (a < b) & (c < d)")
        return self.then(operation, TRUTH, second)

    def __add__(self, other: Any) -> Value:
        return self._arithmetic("add", other)

    def __sub__(self, other: Any) -> Value:
        return self._arithmetic("subtract", other)

    def __mul__(self, other: Any) -> Value:
        return self._arithmetic("multiply", other)

    def __truediv__(self, other: Any) -> Value:
        return self._arithmetic("divide", other)

    def __radd__(self, other: Any) -> Value:
        return self.beside(other) + self

    def __rsub__(self, other: Any) -> Value:
        return self.beside(other) - self

    def __rmul__(self, other: Any) -> Value:
        return self.beside(other) * self

    def __rtruediv__(self, other: Any) -> Value:
        return self.beside(other) / self

    def __rpow__(self, other: Any) -> Value:
        return self.beside(other) ** self

    def __pow__(self, exponent: Any) -> Value:
        if isinstance(exponent, (int, float, numbers.Real)):
            exponent = float(_text_of(exponent))
            if exponent == 0.5:
                return self.sqrt()
            if exponent.is_integer():
                return self.number()._whole_power(int(exponent))
        base, power = self.number(), self.beside(exponent).number()
        return (
            base.then("pow", REAL, power)
            if base.kind == power.kind == REAL
            else (base.as_complex().log() * power).exp()
        )

    def _whole_power(self, exponent: int) -> Value:
        if exponent < 2:
            return self if exponent == 1 else self.beside(1) if exponent == 0 else 1 / self._whole_power(-exponent)
        root = self._whole_power(exponent // 2)
        return root * root * self if exponent % 2 else root * root

    def __neg__(self) -> Value:
        number = self.number()
        return number.then("negative", number.kind)

    def __pos__(self) -> Value:
        return self

    def __abs__(self) -> Value:
        return self.number().then("abs", REAL)

    def __lt__(self, other: Any) -> Value:
        return self._order("less", other)

    def __le__(self, other: Any) -> Value:
        return self._order("less_equal", other)

    def __gt__(self, other: Any) -> Value:
        return self.beside(other) < self

    def __ge__(self, other: Any) -> Value:
        return self.beside(other) <= self

    def __eq__(self, other: object) -> Value:  # type: ignore[override]
        second = self.beside(other)
        if self.kind == COMPLEX or second.kind == COMPLEX:
            return (self.real == second.real) & (self.imag == second.imag)
        return self._order("equal", second)

    def __ne__(self, other: object) -> Value:  # type: ignore[override]
        return ~self.__eq__(other)

    def __and__(self, other: Any) -> Value:
        return self._logic("logical_and", other)

    def __or__(self, other: Any) -> Value:
        return self._logic("logical_or", other)

    __rand__, __ror__ = __and__, __or__

    def __invert__(self) -> Value:
        if self.kind != TRUTH:
            raise TypeError("~ negates a comparison, and this is a number: compare it first")
        return self.then("logical_not", TRUTH)

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "it branches on a value, which differs from point to point: use wingbeat.math.where(condition, a, b), "
            "with &, | and ~ for and, or and not"
        )

    def __float__(self) -> NoReturn:
        raise TypeError("it needs a value as a Python number, as the module math does: use wingbeat.math")

    @property
    def real(self) -> Value:
        return self.then("real", REAL) if self.kind == COMPLEX else self.number()

    @property
    def imag(self) -> Value:
        return self.then("imag", REAL) if self.kind == COMPLEX else self.beside(0)

    def conj(self) -> Value:
        return self.then("conj", COMPLEX) if self.kind == COMPLEX else self

    conjugate = conj

    def of_real(self, function: str) -> Value:
        return self.only_real(function).then(function, REAL)

    def angle(self) -> Value:
        return self.imag.then("atan2", REAL, self.real)

    def _turned(self, angle: Value) -> Value:
        return (self * angle.cos()).with_imaginary(self * angle.sin())

    def exp(self) -> Value:
        return self.real.exp()._turned(self.imag) if self.kind == COMPLEX else self.of_real("exp")

    def log(self) -> Value:
        return abs(self).log().with_imaginary(self.angle()) if self.kind == COMPLEX else self.of_real("log")

    def sqrt(self) -> Value:
        return abs(self).sqrt()._turned(self.angle() / 2) if self.kind == COMPLEX else self.of_real("sqrt")

    def sin(self) -> Value:
        if self.kind != COMPLEX:
            return self.of_real("sin")
        x, y = self.real, self.imag
        return (x.sin() * y.of_real("cosh")).with_imaginary(x.cos() * y.of_real("sinh"))

    def cos(self) -> Value:
        if self.kind != COMPLEX:
            return self.of_real("cos")
        x, y = self.real, self.imag
        return (x.cos() * y.of_real("cosh")).with_imaginary(-x.sin() * y.of_real("sinh"))


def whole_number(number: Any) -> int:
    if not isinstance(number, (int, numbers.Integral)) or not -(2**63) <= int(number) < 2**64:
        raise TypeError("residues meet only integers of up to 64 bits, in the function and in args=")
    return int(number)


class Residue(Value):
    """A value in a prime field. Its kind is REAL, with only the operations that make sense there."""

    __slots__ = ()

    def then(self, operation: str, kind: str, *others: Value) -> Value:
        if operation not in _ON_RESIDUES:
            raise TypeError("residues take only +, -, *, whole powers, == and wingbeat.math.where")
        return Value.then(self, operation, kind, *others)

    def beside(self, other: Any) -> Value:
        if isinstance(other, Value):
            return Value.beside(self, other)
        return Residue(self.lines, REAL, "constant", f"{whole_number(other)}")

    def __pow__(self, exponent: Any) -> Value:
        return self.number()._whole_power(whole_number(exponent))


def _place_of(error: Exception) -> str:
    """The last line that ran in the file of the caller's function."""
    package = os.path.dirname(__file__)
    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__) if os.path.dirname(frame.filename) != package
    ]
    if not frames:
        return ""
    frame = [each for each in frames if each.filename == frames[0].filename][-1]
    return f" at {frame.filename}:{frame.lineno}" + (f", `{frame.line}`" if frame.line else "")


def trace(
    function: Callable[..., Any], sources: Sequence[tuple[str, str, int]], middle: str, value: type[Value]
) -> tuple[str, bool]:
    """The program, and whether the function returned several values in a sequence.

    Each source is "field", "array" or "number", its kind, and its place among those. A complex number has two places.
    `middle` is the kind that the results must have.
    """
    lines: list[str] = []
    values = [value(lines, kind, source, str(place)) for source, kind, place in sources]
    try:
        returned = function(*values)
        is_sequence = isinstance(returned, (tuple, list))
        results = [values[0].beside(each).number() for each in (returned if is_sequence else [returned])]
    except (TypeError, AttributeError) as error:
        cure = "" if "wingbeat.math" in str(error) or "args=" in str(error) else f". {_CURE}"
        raise TypeError(f"the function cannot be traced{_place_of(error)}: {error}{cure}") from error
    if middle == REAL and COMPLEX in [each.kind for each in results]:
        raise TypeError("the function returns a complex value, and the middle side is real: return its .real or abs()")
    places = [str((each.as_complex() if middle == COMPLEX else each).line) for each in results]
    return ";".join([*lines, " ".join(["results -", *places])]), is_sequence
