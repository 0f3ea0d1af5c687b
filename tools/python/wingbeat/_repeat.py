"""A Plan's call on arrays like those of an earlier one, which passed every check. Checks cost more than the launch."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from wingbeat import _native
from wingbeat._binding import Call
from wingbeat._launch import Binding, bound_runner


class Repeat:
    def __init__(self, call: Call, plan: _native.Plan, given: Sequence[Any]) -> None:
        """`given` has the arrays that `call` has bound, and None for each that the caller left out."""
        self.library, self.gpu = call.library, call.gpu
        self._context = _native.context_for(call.gpu)
        self._places = [place for place, array in enumerate(given) if array is not None]
        self._bound = [(bound.place, bound.number, bound.origin, bound.size) for bound in call.bound]
        written = sorted({bound.place for bound in call.bound if bound.is_written})
        self._admit = call.library.admitter([given[place] for place in self._places], written)
        self._outputs, self._run = call.outputs, bound_runner(call.library, plan, call.gpu)

    def __call__(self, given: Sequence[Any], others: list[Binding]) -> list[Any] | None:
        """Takes arrays of the same types. Returns the outputs that it made, or None if they differ and nothing ran."""
        if _native.context_for(self.gpu) != self._context:
            return None
        arrays, address = list(map(given.__getitem__, self._places)), self.library.address
        if not self._admit(arrays):
            return None
        bindings, made = others.copy(), []
        for place, number, origin, size in self._bound:
            bindings.append((number, address(arrays[place]) + origin, size))
        for number, allocate, size in self._outputs:
            made.append(allocate())
            bindings.append((number, address(made[-1]), size))
        self._run(bindings, made)
        return made
