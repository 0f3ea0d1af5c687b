"""How an array may stand for an operand of a problem that the caller wrote."""

from __future__ import annotations

import math
from typing import NamedTuple

from wingbeat import _constants as c
from wingbeat._layout import COMPLEX_OF, DTYPES, HOST, WORDS, Layout, Shape, have_same_bits
from wingbeat._operators import OPERATORS
from wingbeat._problem import Problem
from wingbeat._residues import bits_of
from wingbeat._step import SIGN_FLAGS

_PLAIN = {DTYPES[name].scalar: name for name in DTYPES if not name.startswith("complex")} | {"i32": "int32"}
# Scalars of several limbs, which take a last axis.
_WIDE = {"u256": ("uint64", 4), "f32x2": ("float32", 2), "f64x2": ("float64", 2)}
_CODE_OPTIONS = {c.INPUT: "load", c.OUTPUT: "store"}
_SIGN_FLAG_OF = dict(zip((c.INPUT, c.FILTER), SIGN_FLAGS, strict=True))


class Operand(NamedTuple):
    role: str
    layout: Layout  # Of the whole batch.
    row: Shape  # The shape of one transform's part.
    is_complex: bool
    takes_buffer: bool  # Whether any contiguous array that is large enough will do.
    takes_either_sign: bool  # Whether words that differ from the layout's only in sign will do.
    modulus_bits: int  # Of the largest modulus, if it holds residues; else 0.
    sign_flag: str  # The option that the problem needs for signed residues, if it does not have it yet.

    @staticmethod
    def of(problem: Problem, number: int, role: str) -> Operand | None:
        """None if the problem's own code stands for the buffer."""
        native = problem._native
        if (scalar := native.operand_text(number, c.OPERAND_TYPE)) == "none":
            return None
        shape, strides, distances = (
            tuple(native.operand_integers(number, attribute))
            for attribute in (c.OPERAND_SHAPE, c.OPERAND_STRIDES, c.OPERAND_DISTANCES)
        )
        is_complex = bool(native.operand_integer(number, c.OPERAND_COMPLEX))
        dtype, element = _element(scalar, is_complex)
        # The caller's code decides what the words on its side mean.
        has_code = _CODE_OPTIONS.get(number) in problem._file_options
        bits = bits_of(problem.moduli) if scalar == problem.type and not has_code else 0
        flag = _SIGN_FLAG_OF.get(number, "") if bits else ""
        takes_either_sign = dtype not in WORDS or scalar == problem.type or has_code
        if flag and native.has_option(flag):
            dtype, takes_either_sign, flag = dtype.removeprefix("u"), False, ""
        batch = (native.integer(c.PROBLEM_FILTER_COUNT),) if number == c.FILTER else problem.batch
        steps = [stride * math.prod(element) for stride in distances + strides]
        inner = Layout.packed(element, dtype, HOST).strides or ()
        layout = Layout.of(batch + shape + element, [*steps, *inner], dtype, HOST)
        in_place = number in (c.INPUT, c.OUTPUT) and bool(native.integer(c.PROBLEM_IN_PLACE))
        has_padded_rows = in_place and OPERATORS[problem.operator].is_halved
        takes_buffer = has_padded_rows or not layout.is_packed
        return Operand(role, layout, shape + element, is_complex, takes_buffer, takes_either_sign, bits, flag)

    def spelled_for(self, dtype: str) -> Operand:
        """Pairs of halves take a last axis, except in PyTorch's complex32."""
        shape, strides, own, gpu = self.layout
        if dtype != "complex32" or not self.is_complex or own != "float16" or strides is None:
            return self
        layout = Layout.of(shape[:-1], [stride // 2 for stride in strides[:-1]], dtype, gpu)
        return self._replace(layout=layout, row=self.row[:-1])

    def origin_in(self, array: Layout) -> int:
        """Checks an array, and returns the bytes from its index zero to the operand's."""
        wanted = self.layout
        if array.dtype != wanted.dtype and not (self.takes_either_sign and have_same_bits(array.dtype, wanted.dtype)):
            raise TypeError(f"this plan's {self.role} holds {wanted.dtype}, not {array.dtype}")
        if _stepped_axes(array) == _stepped_axes(wanted) and array.shape[-len(self.row) :] == self.row:
            return 0
        if self.takes_buffer:
            if not array.is_packed or len(array.span) < len(wanted.span):
                raise ValueError(
                    f"this plan's {self.role} must have the shape {wanted.shape} and the strides {wanted.strides}, "
                    f"or be a contiguous buffer of at least {len(wanted.span)} bytes"
                )
            return -wanted.span.start
        if array.shape[-len(self.row) :] != self.row or math.prod(array.shape) != math.prod(wanted.shape):
            raise ValueError(f"this plan's {self.role} has the shape {wanted.shape}, not {array.shape}")
        if not array.is_packed:
            raise ValueError(f"this plan's {self.role} is contiguous: copy the array, or give the problem its strides")
        return 0


def _stepped_axes(layout: Layout) -> list[tuple[int, int]] | None:
    if layout.strides is None:
        return None
    return [axis for axis in zip(layout.shape, layout.strides, strict=True) if axis[0] != 1]


def _element(scalar: str, is_complex: bool) -> tuple[str, Shape]:
    """The dtype of an element, and the last axes that it takes where no dtype holds all of it."""
    if scalar in _WIDE:
        dtype, limbs = _WIDE[scalar]
        return dtype, (2, limbs) if is_complex else (limbs,)
    dtype = _PLAIN[scalar]
    if is_complex and dtype in ("float32", "float64"):
        return COMPLEX_OF[dtype], ()
    return dtype, (2,) if is_complex else ()
