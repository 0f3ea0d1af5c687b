"""SciPy's rules for the arguments of the Fourier, cosine and sine transforms."""

from __future__ import annotations

from typing import Any

from wingbeat._layout import COMPLEX_OF, FLOATS, REAL_OF, Shape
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


def _check_lengths(lengths: Shape) -> None:
    for length in lengths:
        if length < 1:
            raise ValueError(f"invalid number of data points ({length}) specified")


def _checked_norm(norm: str | None) -> str:
    if norm not in (None, "backward", "ortho", "forward"):
        raise ValueError(f'Invalid norm value {norm!r}, should be "backward", "ortho" or "forward"')
    return norm or "backward"


def floating(dtype: str, promotion: Promotion) -> str:
    if dtype not in FLOATS:
        return "float32" if dtype.startswith("float8") else promotion.integers_become
    return "float32" if dtype in ("float16", "bfloat16") and not promotion.keeps_halves else dtype


def _in_memory_order(axes: Shape, lengths: Shape, kept: int) -> tuple[Shape, Shape]:
    """Order matters only for the `kept` last axes, and the planner does best when strides descend."""
    order = sorted(axes[: len(axes) - kept]) + list(axes[len(axes) - kept :])
    return tuple(order), tuple([lengths[axes.index(axis)] for axis in order])


def fourier(
    shape: Shape, dtype: str, promotion: Promotion, name: str, sizes: Sizes, axes: Sizes, norm: str | None
) -> Job:
    """`name` is that of the function for one axis."""
    chosen, lengths = _axes_and_lengths(shape, sizes, axes)
    norm = _checked_norm(norm)
    is_complex = name in ("fft", "ifft")
    if not chosen:
        if not is_complex:
            raise ValueError("at least 1 axis must be transformed")
        return Job(Step("fft", (), ()), dtype, shape)
    dtype = floating(dtype, promotion)
    real = "float32" if dtype == "bfloat16" else REAL_OF.get(dtype, dtype)
    ends_real = name in ("irfft", "hfft")
    if ends_real and sizes is None:
        # One bin gives one value, but only in SciPy's functions for several axes.
        lengths = (*lengths[:-1], 1 if lengths[-1] == 1 and not isinstance(axes, int) else 2 * (lengths[-1] - 1))
    _check_lengths(lengths)
    chosen, lengths = _in_memory_order(chosen, lengths, 0 if is_complex else 1)
    if is_complex:
        return Job(
            Step("fft", chosen, lengths, name == "ifft", norm), COMPLEX_OF[real], resized(shape, chosen, lengths)
        )

    # hfft is irfft of the conjugate, and ihfft the conjugate of rfft, each with the other direction's scaling.
    is_hermitian = name in ("hfft", "ihfft")
    norm = SWAPPED_NORM[norm] if is_hermitian else norm
    halved = (*lengths[:-1], lengths[-1] // 2 + 1)
    if ends_real:
        step = Step("rfft", chosen, lengths, True, norm)
        return Job(step, COMPLEX_OF[real], resized(shape, chosen, halved), conjugates_input=is_hermitian)
    if dtype in REAL_OF:
        raise TypeError("x must be a real sequence")
    step = Step("rfft", chosen, halved, False, norm)
    return Job(step, real, resized(shape, chosen, lengths), conjugates_output=is_hermitian)


def trigonometric(
    shape: Shape,
    dtype: str,
    promotion: Promotion,
    name: str,
    kind: int,
    sizes: Sizes,
    axes: Sizes,
    norm: str | None,
    orthogonalize: bool | None,
) -> Job:
    """`name` is dct, idct, dst or idst."""
    if kind not in (1, 2, 3, 4):
        raise ValueError(f"invalid {name[-3:].upper()} type {kind!r}: use 1, 2, 3 or 4")
    chosen, lengths = _in_memory_order(*_axes_and_lengths(shape, sizes, axes), 0)
    _check_lengths(lengths)
    norm = _checked_norm(norm)
    weights_ends = norm == "ortho" if orthogonalize is None else bool(orthogonalize)
    step = Step(f"{name[-3:]}{kind}", chosen, lengths, name[0] == "i", norm, orthogonalize=weights_ends)
    return Job(step, floating(dtype, promotion) if chosen else dtype, resized(shape, chosen, lengths))
