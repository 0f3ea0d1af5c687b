"""SciPy's rules for the arguments of the Fourier transforms and their real relatives."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

from wingbeat._layout import COMPLEX_OF, FLOATS, REAL_OF, Shape
from wingbeat._operators import OPERATORS
from wingbeat._step import SWAPPED_NORM, Job, Promotion, Step, negative_axes, resized

# One axis comes as integers, and several as tuples.
Sizes = int | Shape | None
Norm = Literal["backward", "ortho", "forward"] | None
# The arguments samples=, modes= and centered=.
Extents = tuple[Shape | None, Shape | None, bool]


def _axes_and_lengths(shape: Shape, sizes: Sizes, axes: Sizes) -> tuple[Shape, Shape]:
    if isinstance(axes, int):
        chosen = negative_axes([axes], len(shape), IndexError)
        length: Any = shape[axes] if sizes is None else sizes
        return chosen, (length,)
    assert not isinstance(sizes, int)
    if axes is None:
        if sizes is not None and len(sizes) > len(shape):
            raise ValueError("shape requires more axes than are present")
        axes = tuple(range(-len(shape if sizes is None else sizes), 0))
    chosen = negative_axes(axes, len(shape))
    if sizes is None:
        return chosen, tuple([shape[axis] for axis in chosen])
    if len(sizes) != len(chosen):
        raise ValueError("when given, axes and shape arguments have to be of the same length")
    return chosen, tuple([shape[axis] if size == -1 else size for axis, size in zip(chosen, sizes)])


def floating(dtype: str, promotion: Promotion) -> str:
    if dtype not in FLOATS:
        return "float32" if dtype.startswith("float8") else promotion.integers_become
    return "float32" if dtype in ("float16", "bfloat16") and not promotion.keeps_halves else dtype


def common_real(dtypes: Sequence[str], promotion: Promotion) -> str:
    """The real type that holds the parts of all these."""
    reals = [floating(REAL_OF.get(dtype, dtype), promotion) for dtype in dtypes]
    return reals[0] if all(real == reals[0] for real in reals) else "float64" if "float64" in reals else "float32"


def checked_norm(norm: str | None) -> str:
    if norm not in (None, "backward", "ortho", "forward"):
        raise ValueError(f'Invalid norm value {norm!r}, should be "backward", "ortho" or "forward"')
    return norm or "backward"


def _in_memory_order(step: Step, kept: int) -> Step:
    """Order matters only for the `kept` last axes, and the planner does best when strides descend."""
    axes = tuple(sorted(step.axes[: len(step.axes) - kept])) + step.axes[len(step.axes) - kept :]
    places = [step.axes.index(axis) for axis in axes]
    sizes = tuple([step.sizes[place] for place in places]) if step.sizes else ()
    return step._replace(axes=axes, lengths=tuple([step.lengths[place] for place in places]), sizes=sizes)


def _kept(name: str, extents: Shape | None, whole: Shape) -> Shape:
    if extents is None:
        return whole
    if len(extents) != len(whole):
        raise ValueError(f"{name} needs one value for each of the {len(whole)} transformed axes, not {extents}")
    if any(not 1 <= extent <= most for extent, most in zip(extents, whole)):
        raise ValueError(f"{name} must be from 1 to that side's whole extents, {whole}, not {extents}")
    return extents


def _with_sides(step: Step, sizes: Shape, given: Shape, extents: Extents | None) -> tuple[Step, Shape]:
    """The step of these sizes on an input of the given extents, and how much of those it reads."""
    samples, modes, centered = extents or (None, None, False)
    bins = (*sizes[:-1], sizes[-1] // 2 + 1) if OPERATORS[step.operator].is_halved else sizes
    signal, spectrum = _kept("samples", samples, sizes), _kept("modes", modes, bins)
    most, target = (spectrum, signal) if step.inverse else (signal, spectrum)
    if step.inverse and modes is not None and given != modes:
        raise ValueError(f"modes={modes} says what the input holds, and that has {given} along the transformed axes")
    if centered and any(have > want for have, want in zip(given, most)):
        raise ValueError(f"a centered transform cannot crop its input of {given} to {most}: slice out the middle first")
    source = tuple([max(1, min(have, want)) for have, want in zip(given, most)])
    step = step._replace(lengths=target, options=f"{step.options} centered".strip() if centered else step.options)
    if (source, target) == ((bins, sizes) if step.inverse else (sizes, bins)):
        return step, source
    return step._replace(sizes=sizes, keeps_modes=centered or modes is not None), source


def spectral(
    shape: Shape, dtype: str, promotion: Promotion, name: str, sizes: Sizes, axes: Sizes, norm: str | None,
    extents: Extents | None,
) -> Job:  # fmt: skip
    """`name` is an operator's, with an i in front for its inverse, or else hfft or ihfft."""
    chosen, lengths = _axes_and_lengths(shape, sizes, axes)
    norm, inverse = checked_norm(norm), name[0] == "i"
    name = name[1:] if inverse else name
    if extents and extents[2] and name != "fft":
        raise ValueError("centered applies only to fft and ifft, and their forms for several axes")
    # hfft is irfft of the conjugate, and ihfft the conjugate of rfft, each with the other direction's scaling.
    if is_hermitian := name == "hfft":
        name, inverse, norm = "rfft", not inverse, SWAPPED_NORM[norm]
    facts = OPERATORS[name]
    if not chosen:
        if facts.is_halved:
            raise ValueError("at least 1 axis must be transformed")
        return Job(Step(name, (), ()), dtype, shape)
    if facts.is_halved and inverse and sizes is None:
        # One bin gives one value, but only in SciPy's functions for several axes.
        lengths = (*lengths[:-1], 1 if lengths[-1] == 1 and not isinstance(axes, int) else 2 * (lengths[-1] - 1))
    for length in lengths:
        if length < 1:
            raise ValueError(f"invalid number of data points ({length}) specified")
    dtype = floating(dtype, promotion)
    if facts.spectrum_is_complex:
        if facts.is_halved and not inverse and dtype in REAL_OF:
            raise TypeError("x must be a real sequence")
        real = "float32" if dtype == "bfloat16" else REAL_OF.get(dtype, dtype)
        dtype = COMPLEX_OF[real] if facts.signal_is_complex or inverse else real
    step = Step(name, chosen, (), inverse, norm, "conjugate" if is_hermitian else "")
    step, source = _with_sides(step, lengths, tuple([shape[axis] for axis in chosen]), extents)
    return Job(_in_memory_order(step, int(facts.is_halved)), dtype, resized(shape, chosen, source))


def trigonometric(shape: Shape, dtype: str, promotion: Promotion, name: str, kind: int, *rest: Any) -> Job:
    """`name` is dct, idct, dst or idst."""
    sizes, axes, norm, orthogonalize, extents = rest
    if kind not in (1, 2, 3, 4):
        raise ValueError(f"invalid {name[-3:].upper()} type {kind!r}: use 1, 2, 3 or 4")
    job = spectral(shape, dtype, promotion, f"{name}{kind}", sizes, axes, norm, extents)
    step = job.step._replace(orthogonalize=norm == "ortho" if orthogonalize is None else orthogonalize)
    return Job(step, job.dtype, job.shape)
