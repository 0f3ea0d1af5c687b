"""A step on traced arrays: its conversions, its adjoints and its batching, for PyTorch and JAX alike.

The facts about each operator come from the C ABI's list.
"""

from __future__ import annotations

import abc
from collections.abc import Sequence
from typing import Any, NamedTuple

from wingbeat._layout import Shape
from wingbeat._library import Library
from wingbeat._operators import OPERATORS
from wingbeat._step import SIGN_FLAGS, SWAPPED_NORM, Job, Step, first_kept

_FIRST_END, _LAST_END = 1, 2  # The bits of an operator's single ends.


class Weights(NamedTuple):
    axis: int
    ends: tuple[int, ...]  # 0, -1, both or neither.
    at_ends: float
    elsewhere: float

    def at(self, places: Any, namespace: Any) -> Any:
        """`places` counts along the axis. Tracers fold constants and lose writes to them, so this writes nothing."""
        length = places.shape[0]
        first, last = 0 if 0 in self.ends else -1, length - 1 if -1 in self.ends else -1
        is_end = (places == first) | (places == last)
        return namespace.where(is_end, self.at_ends, self.elsewhere)


def _along(axes: Shape, ends: int, has_last: Sequence[bool], at_ends: float, elsewhere: float) -> list[Weights]:
    """`has_last` says along which axes the side reaches an end that stands alone."""
    every = [(0,) * bool(ends & _FIRST_END) + (-1,) * bool(ends & _LAST_END and reaches) for reaches in has_last]
    return [Weights(axis, places, at_ends, elsewhere) for axis, places in zip(axes, every) if ends]


def adjoint_of(step: Step, lengths: Shape) -> tuple[list[Weights], Step, list[Weights]]:
    """The adjoint of a transform whose input had these lengths: a step, with weights before and after it."""
    facts = OPERATORS[step.operator]
    if facts.adjoint != "inverse":
        return [], step._replace(operator=facts.adjoint), []
    back = step._replace(lengths=lengths, inverse=not step.inverse, norm=SWAPPED_NORM[step.norm])
    # An element weighs as many as it stands for. Where both sides are halves, their common factor of 2 cancels.
    axes, weight = (step.axes[-1:], 2) if facts.is_halved else (step.axes, 1)
    signal, spectrum = (0, 0) if step.orthogonalize else (facts.signal_single_ends, facts.spectrum_single_ends)
    samples, modes = (step.lengths, lengths) if step.inverse else (lengths, step.lengths)
    sizes = step.sizes or samples
    signal_is_whole = [have == size for have, size in zip(samples, sizes)]
    spectrum_is_whole = [have == size for have, size in zip(modes, sizes)]
    if facts.is_halved:
        spectrum_is_whole = [2 * (modes[-1] - 1) == sizes[-1]]
    sides = [(signal, signal_is_whole), (spectrum, spectrum_is_whole)]
    source, target = sides[::-1] if step.inverse else sides
    return _along(axes, *target, 2 / weight, 1 / weight), back, _along(axes, *source, weight / 2, weight)


class Tracing(abc.ABC):
    """Each adjoint is a conjugate transpose, and is made of steps, so it has derivatives too."""

    library: Library

    @abc.abstractmethod
    def apply(self, step: Step, x: Any, filters: Any = None) -> Any:
        """The step as one of the library's own operations."""

    @abc.abstractmethod
    def dtype_of(self, x: Any) -> str: ...

    @abc.abstractmethod
    def weights(self, like: Any, length: int, weights: Weights) -> Any:
        """A vector that `like` can be multiplied by without changing its dtype."""

    @abc.abstractmethod
    def sum_to(self, x: Any, shape: Shape) -> Any:
        """Sums along the axes over which an array of this shape would broadcast."""

    def perform(self, job: Job, x: Any, shape: Shape, filters: Any) -> Any:
        library = self.library
        y = library.conform(x, shape, self.dtype_of(x), job)
        if filters is not None:
            filters = library.convert(filters, self.dtype_of(filters), job.dtype, job.step, SIGN_FLAGS[1])
        return self.apply(job.step, y, filters) if job.step.axes else y

    def batched(self, step: Step, size: int, axes: Sequence[int | None], x: Any, filters: Any) -> Any:
        """The step over one more axis, which each array has at its place in `axes`, or lacks. The result's is first."""
        library = self.library
        x = library.broadcast(x, (size, *x.shape)) if axes[0] is None else library.move_axis(x, axes[0], 0)
        if filters is not None and axes[1] is not None:
            filters = library.move_axis(filters, axes[1], 0)
            filters = filters[:, *[None] * (x.ndim - filters.ndim)]
        return self.apply(step, x, filters)

    def adjoint(self, step: Step, lengths: Shape, gradient: Any) -> Any:
        """Of a transform whose input had these lengths."""
        before, back, after = adjoint_of(step, lengths)
        return self.weighted(self.apply(back, self.weighted(gradient, before)), after)

    def weighted(self, x: Any, along: Sequence[Weights]) -> Any:
        for each in along:
            vector = self.weights(x, x.shape[each.axis], each)
            x = x * (vector if each.axis == -1 else vector.reshape([-1] + [1] * (-1 - each.axis)))
        return x

    def adjoint_for_input(self, step: Step, shape: Shape, filters: Any, gradient: Any) -> Any:
        """Of a convolution whose input had this shape."""
        back, rank = step._replace(correlates=not step.correlates), len(step.axes)
        if step.mode == "cyclic":
            return self.apply(back, gradient, filters)
        sizes = enumerate(zip(shape[-rank:], filters.shape[-rank:]))
        firsts = [taps - 1 - first_kept(step, place, length, taps) for place, (length, taps) in sizes]
        return self._part_of_full(back, gradient, filters, firsts, shape[-rank:])

    def adjoint_for_filters(self, step: Step, x: Any, filters: Shape, gradient: Any) -> Any:
        """Of a convolution whose filters had this shape."""
        shape, rank, back = tuple(x.shape), len(step.axes), step._replace(correlates=True)
        pair = (x, gradient) if step.correlates else (gradient, x)
        if step.mode == "cyclic":
            return self.sum_to(self.library.resize(self.apply(back, *pair), shape[:-rank] + filters[-rank:]), filters)
        firsts = []
        for place, (length, taps, kept) in enumerate(zip(shape[-rank:], filters[-rank:], step.lengths)):
            first = first_kept(step, place, length, taps)
            firsts.append(kept + first - taps if step.correlates else length - 1 - first)
        return self.sum_to(self._part_of_full(back, *pair, firsts, filters[-rank:]), filters)

    def _part_of_full(self, step: Step, x: Any, filters: Any, firsts: Sequence[int], counts: Shape) -> Any:
        """So many results of the full convolution from the firsts on, with zeros wherever it has none."""
        rank = len(step.axes)
        skips = tuple([max(first, 0) for first in firsts])
        fulls = [length + taps - 1 for length, taps in zip(x.shape[-rank:], filters.shape[-rank:])]
        lengths = tuple([min(first + n, full) - skip for first, n, full, skip in zip(firsts, counts, fulls, skips)])
        y = self.apply(step._replace(mode="full", skips=skips, lengths=lengths), x, filters)
        y = self.library.resize(y, tuple(y.shape[:-rank]) + counts)
        shifts = tuple([skip - first for skip, first in zip(skips, firsts)])
        return self.library.roll(y, shifts, step.axes) if any(shift > 0 for shift in shifts) else y
