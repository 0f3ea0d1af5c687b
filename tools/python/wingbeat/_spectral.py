"""SciPy's rules for the arguments of the Fourier transforms and their real relatives."""

from __future__ import annotations

from typing import Any

from wingbeat._layout import COMPLEX_OF, FLOATS, REAL_OF, Shape
from wingbeat._operators import OPERATORS
from wingbeat._step import SWAPPED_NORM, Job, Promotion, Step, negative_axes, resized

# One axis comes as integers, and several as tuples.
Sizes = int | Shape | None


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


def _in_memory_order(axes: Shape, lengths: Shape, kept: int) -> tuple[Shape, Shape]:
    """Order matters only for the `kept` last axes, and the planner does best when strides descend."""
    order = sorted(axes[: len(axes) - kept]) + list(axes[len(axes) - kept :])
    return tuple(order), tuple([lengths[axes.index(axis)] for axis in order])


def spectral(
    shape: Shape, dtype: str, promotion: Promotion, name: str, sizes: Sizes, axes: Sizes, norm: str | None
) -> Job:
    """`name` is an operator's, with an i in front for its inverse, or else hfft or ihfft."""
    chosen, lengths = _axes_and_lengths(shape, sizes, axes)
    if norm not in (None, "backward", "ortho", "forward"):
        raise ValueError(f'Invalid norm value {norm!r}, should be "backward", "ortho" or "forward"')
    norm, inverse = norm or "backward", name[0] == "i"
    name = name[1:] if inverse else name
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
    chosen, signal = _in_memory_order(chosen, lengths, int(facts.is_halved))
    spectrum = (*signal[:-1], signal[-1] // 2 + 1) if facts.is_halved else signal
    source, target = (spectrum, signal) if inverse else (signal, spectrum)
    step = Step(name, chosen, target, inverse, norm)
    return Job(step, dtype, resized(shape, chosen, source), is_hermitian and inverse, is_hermitian and not inverse)


def trigonometric(shape: Shape, dtype: str, promotion: Promotion, name: str, kind: int, *rest: Any) -> Job:
    """`name` is dct, idct, dst or idst."""
    sizes, axes, norm, orthogonalize = rest
    if kind not in (1, 2, 3, 4):
        raise ValueError(f"invalid {name[-3:].upper()} type {kind!r}: use 1, 2, 3 or 4")
    job = spectral(shape, dtype, promotion, f"{name}{kind}", sizes, axes, norm)
    step = job.step._replace(orthogonalize=norm == "ortho" if orthogonalize is None else orthogonalize)
    return Job(step, job.dtype, job.shape)
