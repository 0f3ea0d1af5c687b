"""Functions for the code of a round trip.

They also take numbers, and the arrays of NumPy, CuPy, PyTorch and JAX, so the same code can be tried on those.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from wingbeat._expression import COMPLEX, REAL, Value

__all__ = [
    "angle", "atan2", "cos", "cosh", "exp", "expm1", "floor", "log", "log1p", "maximum", "minimum", "sin", "sinh",
    "sqrt", "tan", "tanh", "where",
]  # fmt: skip


def _untraced(name: str, operands: tuple[Any, ...]) -> Any:
    torch = sys.modules.get("torch")
    for operand in operands[::-1]:  # A condition comes first, and its dtype is no guide.
        if torch and isinstance(operand, torch.Tensor):
            dtypes = [torch.result_type(operand, each) if type(each) in (float, complex) else None for each in operands]
            tensors = [torch.as_tensor(each, dtype=own, device=operand.device) for each, own in zip(operands, dtypes)]
            return getattr(torch, name)(*tensors)
        if not isinstance(operand, np.generic) and hasattr(operand, "__array_namespace__"):
            return getattr(operand.__array_namespace__(), name)(*operands)
    return getattr(np, name)(*operands)


def _function(name: str, summary: str, traced: Callable[..., Value], spelling: str = "") -> Callable[..., Any]:
    def function(*operands: Any) -> Any:
        for operand in operands:
            if isinstance(operand, Value):
                return traced(*[operand.beside(each) for each in operands])
        return _untraced(spelling or name, operands)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = summary
    return function


def _of_real(name: str) -> Callable[..., Any]:
    return _function(name, f"NumPy's {name}, for real values.", lambda x: x.of_real(name))


def _where(condition: Value, a: Value, b: Value) -> Value:
    if a.kind != b.kind:
        a, b = (a.as_complex(), b.as_complex()) if COMPLEX in (a.kind, b.kind) else (a.number(), b.number())
    return condition.truth().then("where", a.kind, a, b)


def _first_if(condition: Value, a: Value, b: Value) -> Value:
    """A NaN in either comes through."""
    return _where(condition | (a != a), a, b)  # noqa: PLR0124


def _atan2(y: Value, x: Value) -> Value:
    return y.only_real("atan2").then("atan2", REAL, x.only_real("atan2"))


exp = _function("exp", "The exponential of a real or complex value.", Value.exp)
log = _function("log", "The natural logarithm of a real or complex value.", Value.log)
sqrt = _function("sqrt", "The square root of a real or complex value.", Value.sqrt)
sin = _function("sin", "The sine of a real or complex value.", Value.sin)
cos = _function("cos", "The cosine of a real or complex value.", Value.cos)
angle = _function("angle", "The argument of a value, from -pi to pi.", Value.angle)
tan = _of_real("tan")
sinh = _of_real("sinh")
cosh = _of_real("cosh")
tanh = _of_real("tanh")
expm1 = _of_real("expm1")
log1p = _of_real("log1p")
floor = _of_real("floor")
atan2 = _function("atan2", "atan2(y, x): the angle of the point (x, y).", _atan2, "arctan2")
where = _function("where", "where(condition, a, b): a where the condition holds, and b elsewhere.", _where)
minimum = _function("minimum", "The smaller of two real values, or NaN.", lambda a, b: _first_if(a <= b, a, b))
maximum = _function("maximum", "The larger of two real values, or NaN.", lambda a, b: _first_if(a >= b, a, b))
