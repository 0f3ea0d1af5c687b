"""Checks the arrays of one call of a Plan, and gathers their addresses."""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np

from wingbeat._calls import adopt
from wingbeat._launch import Allocator, Binding
from wingbeat._layout import HOST, Layout, have_same_bits
from wingbeat._library import NUMPY, Library, layout_of
from wingbeat._operand import Operand
from wingbeat._residues import can_hold, has_sign


class _Placed(NamedTuple):
    layout: Layout
    origin: int
    size: int


@functools.lru_cache(maxsize=256)
def _placed(operand: Operand, library: Library, signature: Hashable) -> _Placed:
    layout = library.layout(signature)
    operand = operand.spelled_for(layout.dtype)
    return _Placed(layout, operand.origin_in(layout), max(len(layout.span), len(operand.layout.span)))


def _can_hold(operand: Operand, array: Layout, library: Library) -> bool:
    return not operand.modulus_bits or can_hold(array.dtype, operand.modulus_bits, library.promotion)


@functools.lru_cache(maxsize=256)
def result_allocator(source: Operand | None, target: Operand, library: Library, given: Layout) -> Callable[[], Any]:
    """The result takes after the input: its batch axes, and its kind of dtype if both hold the same elements."""
    if not target.layout.is_packed or source is None:
        raise ValueError("this plan cannot make its own output, as it has strides or no input: pass it as out=")
    source, target = source.spelled_for(given.dtype), target.spelled_for(given.dtype)
    batch = target.layout.shape[: -len(target.row)] if source.takes_buffer else given.shape[: -len(source.row)]
    is_alike = (
        target.takes_either_sign
        and have_same_bits(given.dtype, target.layout.dtype)
        and _can_hold(target, given, library)
    )
    return library.allocator(
        Layout.packed(batch + target.row, given.dtype if is_alike else target.layout.dtype, given.gpu)
    )


class Bound(NamedTuple):
    """How one of the caller's arrays was bound."""

    place: int  # Among the arrays that the call has bound.
    number: int
    origin: int
    size: int
    is_written: bool


def scalar_binding(number: int, value: np.generic) -> tuple[Binding, Any]:
    """With the array that holds the value."""
    if not isinstance(value, np.generic):
        raise TypeError(f"a scalar must tell its type, such as numpy.float32({value!r})")
    held = np.array(value)
    return (number, held.ctypes.data, held.nbytes), held


class Call:
    """The operands of one call, which share a library and a device."""

    def __init__(self, first: Any, plan_gpu: int) -> None:
        self.library, adopted = adopt(first)
        self.library.require_data(adopted, "a Plan")
        self.layout = layout_of(self.library, adopted)
        self.gpu = self.layout.gpu
        if self.gpu not in (HOST, plan_gpu):
            raise ValueError(f"the arrays are on another device than the plan: make one with device='cuda:{self.gpu}'")
        self.bindings: list[Binding] = []
        self.sign_flags: list[str] = []  # What the problem needs for these arrays to mean their values.
        self.bound: list[Bound] = []
        self.outputs: list[tuple[int, Allocator, int]] = []  # Those that it makes, with their numbers and sizes.
        self.can_repeat = True  # Not if an array was read or copied, since one like it must be too.
        self._kept: list[Any] = []
        self._stand_ins: list[tuple[Any, bytes]] = []

    def bind(self, number: int, operand: Operand | None, array: Any, *, is_written: bool = False) -> None:
        """Without an operand to match, any contiguous array will do."""
        library, role = self.library, operand.role if operand else "array"
        if is_written:
            library.prepare_to_write(array)
        if not library.owns(array):
            raise TypeError(f"the {role} must be a {library.name} array like the others, not {type(array).__name__}")
        library.require_data(array, "a Plan")
        adopted = library.adopt(array)
        if is_written and library.address(adopted) != library.address(array):
            raise ValueError(f"the {role} must be aligned, and in this machine's byte order")
        if operand:
            layout, origin, size = _placed(operand, library, library.signature(adopted))
        else:
            layout, origin = layout_of(library, adopted), 0
            if not layout.is_packed:
                raise ValueError("arguments and statistics must be contiguous")
            size = len(layout.span)
        if layout.gpu != self.gpu:
            raise ValueError(f"the {role} must be on the same device as the other arrays")
        if operand and operand.modulus_bits:
            self._note_residues(operand, layout, adopted, is_written)
        self.bindings.append((number, library.address(adopted) + origin, size))
        self.bound.append(Bound(len(self._kept), number, origin, size, is_written))
        self._kept.append(adopted)
        self.can_repeat &= adopted is array

    def bind_first_again(self, number: int) -> None:
        self.bindings.append((number, *self.bindings[0][1:]))
        self.bound.append(self.bound[0]._replace(number=number))

    def make_output(self, number: int, allocate: Allocator, size: int) -> Any:
        made = self.library.keep(allocate())
        self.bindings.append((number, self.library.address(made), size))
        self.outputs.append((number, allocate, size))
        return made

    def _note_residues(self, operand: Operand, layout: Layout, array: Any, is_written: bool) -> None:
        if is_written and not _can_hold(operand, layout, self.library):
            raise TypeError(
                f"{layout.dtype} cannot hold every residue of this plan: write to an array of u{layout.dtype}"
            )
        if operand.sign_flag and has_sign(layout.dtype, operand.modulus_bits, self.library.promotion):
            self.sign_flags.append(operand.sign_flag)
        elif operand.sign_flag and layout.dtype == "int64":
            self.library.check_limbs(array)
            self.can_repeat = False

    def bind_argument(self, number: int, array: Any) -> None:
        """Code may write to any argument, so one that cannot take that is stood in for by a copy."""
        if isinstance(array, np.ndarray) and not (
            array.flags.writeable and array.flags.aligned and array.dtype.isnative
        ):
            array = NUMPY.adopt(array).copy()
            self._stand_ins.append((array, array.tobytes()))
        self.bind(number, None, array)

    def check_stand_ins(self) -> None:
        if any(array.tobytes() != before for array, before in self._stand_ins):
            raise ValueError("the code wrote to an argument that is read-only, misaligned or byte-swapped: pass a copy")
