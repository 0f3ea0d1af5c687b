"""What a call asks for, apart from any array's library or strides, and the problem that it becomes.

A function turns its arguments into a *request*: a resolver and the hashable values that it takes. Given an array's
shape and type, the resolver checks them and returns a job. All of this is plain enough for torch.compile to trace.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from wingbeat._layout import COMPLEX_OF, DTYPES, REAL_OF, Layout, Shape
from wingbeat._operators import OPERATORS
from wingbeat._problem import problem_text

Request = tuple[Any, ...]

LIMBS = 4  # Of a u256.
MOST_BATCH_AXES = 8
SWAPPED_NORM = {"backward": "forward", "ortho": "ortho", "forward": "backward", "none": "none", "": ""}
SIGN_FLAGS = ("isigned", "fsigned")  # For the words of the input, and of a filter.


class Step(NamedTuple):
    """One execution of one plan."""

    operator: str  # For a convolution, its via=.
    axes: Shape  # Negative, so that more batch axes in front change nothing.
    lengths: Shape  # Of the result along those axes.
    inverse: bool = False
    norm: str = ""
    options: str = ""  # More problem text.
    orthogonalize: bool = False  # Whether a cosine or sine transform weights its ends, as SciPy's argument says.
    has_limbs: bool = False  # Whether the last axis holds the limbs of a u256.
    mode: str = ""  # A convolution's. Nothing else has one.
    correlates: bool = False
    scale: float = 1.0  # Not among the options, since torch.compile may know it only as a symbol.
    modulus_axis: int = 0  # The batch axis along which several moduli take turns, negative too.
    sizes: Shape = ()  # The transform's own along the axes, if the input or the result holds only part of a side.
    keeps_modes: bool = False  # Whether such a spectrum holds the lowest frequencies, rather than the first bins.
    skips: Shape = ()  # In the mode "full", where the result starts within the whole one, if it is only a part.

    @property
    def takes_reals(self) -> bool:
        """Whether it is a complex transform that can add the imaginary parts as it loads."""
        return OPERATORS[self.operator].signal_is_complex and not self.mode

    def result_shape(self, shape: Sequence[int]) -> Shape:
        return resized(shape, self.axes, self.lengths)

    def result_dtype(self, dtype: str) -> str:
        if self.mode or not OPERATORS[self.operator].is_halved:
            return dtype
        return REAL_OF[dtype] if self.inverse else COMPLEX_OF[dtype]


class Job(NamedTuple):
    """A step, with what must be done to the array around it."""

    step: Step
    dtype: str  # The input is converted to this,
    shape: Shape  # and cropped to this, or for a convolution broadcast. Only an empty axis is padded.
    # Makes the launch from the library, this job and the input's layout, where the step alone cannot say it all.
    own_launch: Callable[..., Any] | None = None


class Promotion(NamedTuple):
    """An array library's habits, where a function is given a type that they do not compute in."""

    integers_become: str
    keeps_halves: bool
    keeps_bits: bool = False  # Whether residues that are too large for a signed word are kept in one, as its bits.


def _as_given(shape: Shape, dtype: str, promotion: Promotion, step: Step, filters: Shape | None) -> Job:
    return Job(step, dtype, shape)


def request_for(step: Step, filters: Any) -> Request:
    """For an array that is ready. The filters' shape is there to tell plans apart."""
    return _as_given, step, None if filters is None else tuple(filters.shape)


def resized(shape: Sequence[int], axes: Sequence[int], lengths: Sequence[int]) -> Shape:
    result = list(shape)
    for axis, length in zip(axes, lengths):
        result[axis] = length
    return tuple(result)


def first_kept(step: Step, place: int, length: int, taps: int) -> int:
    """Where a linear convolution's result starts within the full one, along its axis of this place."""
    if step.skips:
        return step.skips[place]
    return (taps - 1) // 2 if step.mode == "same" else min(length, taps) - 1 if step.mode == "valid" else 0


def integer(value: Any) -> int | None:
    """A part of a request. As keys, True and 1.0 are equal to 1, so only the int itself may get that far."""
    return value if value is None or type(value) is int else operator.index(value)


def integers(values: Any, name: str) -> Shape | None:
    """The same for an integer or a sequence of them."""
    if values is None:
        return None
    if type(values) is int:
        return (values,)
    if type(values) is tuple:
        for each in values:
            if type(each) is not int:
                break
        else:
            return values
    is_scalar = not hasattr(values, "__iter__") or getattr(values, "ndim", 1) == 0
    try:
        return tuple(
            [each if type(each) is int else operator.index(each) for each in ([values] if is_scalar else values)]
        )
    except TypeError as error:
        raise ValueError(f"{name} must be a scalar or iterable of integers") from error


def dim_for(axes: Any, default: Any, dim: Any) -> Any:
    """The axes, of which `dim` is PyTorch's name."""
    if dim is None:
        return axes
    if integers(axes, "axes") != integers(default, "axes"):
        raise TypeError("dim= is another name for axis= or axes=: give only one of them")
    return dim


def negative_axes(axes: Sequence[int], rank: int, error: type[Exception] = ValueError) -> Shape:
    for axis in axes:
        if not -rank <= axis < rank:
            raise error(f"axes exceeds dimensionality of input: there is no axis {axis} among {rank}")
    result = tuple([axis - rank if axis >= 0 else axis for axis in axes])
    if len(set(result)) != len(result):
        raise ValueError("all axes must be unique")
    return result


def _scaling(step: Step, lengths: Shape) -> tuple[str | None, float | None]:
    """The norm= and scale=. Problem text weights a real transform's single ends under norm=ortho alone."""
    facts = OPERATORS[step.operator]
    weights_ends = not facts.spectrum_is_complex and (facts.signal_single_ends or facts.spectrum_single_ends)
    if not weights_ends or step.orthogonalize == (step.norm == "ortho"):
        return step.norm or None, None if step.scale == 1 else step.scale
    period = math.prod(facts.period_factor * length + facts.period_offset for length in lengths)
    if step.norm == "ortho":
        return "none", 1 / math.sqrt(max(period, 1))
    divides = (step.norm == "backward") == step.inverse
    return "ortho", max(period, 1) ** (-0.5 if divides else 0.5)


def _merged(batch: list[tuple[int, int, int]]) -> list[tuple[int, int, int]]:
    """Joins neighbours that continue one another, and keeps their order, on which moduli and filters depend."""
    result: list[tuple[int, int, int]] = []
    for length, source, target in batch:
        if result and result[-1][1:] == (length * source, length * target):
            result[-1] = (result[-1][0] * length, source, target)
        elif length != 1:
            result.append((length, source, target))
    return result


def _dimensions(step: Step, source: Layout, target: Layout) -> tuple[list[Any], list[tuple[int, int, int]]] | None:
    """The transform's axes and the batch's, each as a length and two strides. None if a problem cannot say them."""
    if source.strides is None or target.strides is None:
        return None
    lengths = target.shape if OPERATORS[step.operator].is_halved and step.inverse else source.shape
    axes = list(zip(lengths, source.strides, target.strides, strict=True))
    chosen = [axis + len(axes) for axis in step.axes]
    if step.has_limbs:
        if axes.pop() != (LIMBS, 1, 1) or any(stride % LIMBS for axis in axes for stride in axis[1:]):
            return None
        axes = [(length, a // LIMBS, b // LIMBS) for length, a, b in axes]
    if source.dtype in REAL_OF and not OPERATORS[step.operator].spectrum_is_complex and not step.mode:
        # The real and imaginary parts are two transforms.
        axes = [(length, 2 * a, 2 * b) for length, a, b in axes] + [(2, 1, 1)]
    places = [place for place in range(len(axes)) if place not in chosen]
    # A problem's moduli take turns along its last batch axis.
    places.sort(key=lambda place: place == step.modulus_axis + len(lengths) and step.modulus_axis != 0)
    batch = _merged([axes[place] for place in places])
    return ([axes[place] for place in chosen], batch) if len(batch) <= MOST_BATCH_AXES else None


def is_expressible(step: Step, source: Layout, target: Layout) -> bool:
    return _dimensions(step, source, target) is not None


def _extents(step: Step, source: Layout, target: Layout) -> dict[str, Any]:
    signal, spectrum = (target, source) if step.inverse else (source, target)
    name = "modes" if step.keeps_modes else "bins"
    return {key: [side.shape[axis] for axis in step.axes] for key, side in (("samples", signal), (name, spectrum))}


def text_of(step: Step, source: Layout, target: Layout, filters: Shape, *, in_place: bool) -> str:
    """`filters` is the shape of a convolution's packed filters."""
    dimensions = _dimensions(step, source, target)
    if dimensions is None:
        raise ValueError("this array's strides do not make a problem: pass a contiguous copy, or merge some axes")
    lengths, istride, ostride = zip(*dimensions[0], strict=True)
    batch, idist, odist = zip(*dimensions[1], strict=True) if dimensions[1] else (None, None, None)
    options: dict[str, Any] = {"istride": istride, "ostride": ostride, "batch": batch, "idist": idist, "odist": odist}
    if batch and 0 in batch:
        options = {"batch": 0}
    options |= {"inverse": step.inverse, "inplace": in_place}
    if step.sizes:
        lengths, options = step.sizes, options | _extents(step, source, target)
    options["norm"], options["scale"] = _scaling(step, lengths)
    if step.mode:
        options |= {"via": step.operator, "mode": step.mode, "correlate": step.correlates}
        taps = [filters[axis] for axis in step.axes]
        options |= {"filter": taps, "filters": max(1, math.prod(filters[: step.axes[0]]))}
        if step.skips:
            trims = [n + m - 1 - skip - kept for n, m, skip, kept in zip(lengths, taps, step.skips, step.lengths)]
            options |= {"skip": step.skips, "trim": trims}
    scalar = "u256" if step.has_limbs else DTYPES[source.dtype].scalar
    if step.takes_reals and source.dtype != target.dtype:
        options["itype"] = scalar
    return f"{problem_text('convolve' if step.mode else step.operator, lengths, scalar, options)} {step.options}"
