"""The functions with SciPy's arguments."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from operator import index
from typing import Any, Protocol, TypeVar

from wingbeat._dispatch import transform
from wingbeat._spectral import Extents, Norm, spectral, trigonometric
from wingbeat._step import dim_for, integer, integers

A = TypeVar("A")
F = TypeVar("F", bound=Callable[..., Any])
Axes = int | Sequence[int] | None


class AlongAxis(Protocol):
    def __call__(
        self, x: A, n: int | None = ..., axis: int = ..., norm: Norm = ..., overwrite_x: bool = ...,
        workers: int | None = ..., *, plan: None = ..., out: A | None = ..., dim: int | None = ...,
        samples: int | None = ..., modes: int | None = ..., centered: bool = ...,
    ) -> A: ...  # fmt: skip


class AlongAxes(Protocol):
    def __call__(
        self, x: A, s: Axes = ..., axes: Axes = ..., norm: Norm = ..., overwrite_x: bool = ...,
        workers: int | None = ..., *, plan: None = ..., out: A | None = ..., dim: Axes = ...,
        samples: Axes = ..., modes: Axes = ..., centered: bool = ...,
    ) -> A: ...  # fmt: skip


class TrigonometricAlongAxis(Protocol):
    def __call__(
        self, x: A, type: int = ..., n: int | None = ..., axis: int = ..., norm: Norm = ..., overwrite_x: bool = ...,
        workers: int | None = ..., orthogonalize: bool | None = ..., *, out: A | None = ..., dim: int | None = ...,
        samples: int | None = ..., modes: int | None = ...,
    ) -> A: ...  # fmt: skip


class TrigonometricAlongAxes(Protocol):
    def __call__(
        self, x: A, type: int = ..., s: Axes = ..., axes: Axes = ..., norm: Norm = ..., overwrite_x: bool = ...,
        workers: int | None = ..., orthogonalize: bool | None = ..., *, out: A | None = ..., dim: Axes = ...,
        samples: Axes = ..., modes: Axes = ...,
    ) -> A: ...  # fmt: skip


def _named(function: F, name: str, summary: str = "") -> F:
    function.__name__ = function.__qualname__ = name
    function.__module__ = "wingbeat"
    function.__doc__ = (
        f"{summary or f'scipy.fft.{name}'} on the GPU, for any DLPack array. "
        "It returns the same kind of array, or `out`.\n\n"
        "With `samples` the signal holds only its first samples, and with `modes` the spectrum its lowest frequencies. "
        "In fft and ifft, `centered` puts index 0 of both sides in the middle. "
        "`dim` is PyTorch's name for the axis or axes. "
        "`overwrite_x` and `workers` have no effect: the input changes only if it is also `out`."
    )
    return function


def _refuse_plan() -> None:
    raise NotImplementedError("these functions keep their own plans: leave plan= out, or call the wingbeat.Plan itself")


def _check_workers(workers: int) -> None:
    least = -(os.cpu_count() or 1) if index(workers) < 0 else 1
    if workers < least:
        raise ValueError(f"workers must not be zero, or below minus the number of CPUs, as {workers} is")


def _extents(samples: Axes, modes: Axes, centered: bool) -> Extents | None:
    if samples is None and modes is None and not centered:
        return None
    return integers(samples, "samples"), integers(modes, "modes"), bool(centered)


def _along_axis(name: str, summary: str = "") -> AlongAxis:
    def function(
        x: Any, n: Any = None, axis: Any = -1, norm: Norm = None, overwrite_x: bool = False,
        workers: int | None = None, *, plan: None = None, out: Any = None, dim: Any = None,
        samples: Axes = None, modes: Axes = None, centered: bool = False,
    ) -> Any:  # fmt: skip
        if plan is not None:
            _refuse_plan()
        if workers is not None:
            _check_workers(workers)
        if dim is not None:
            axis = dim_for(axis, -1, dim)
        extents = _extents(samples, modes, centered)
        return transform((spectral, name, n if n is None else integer(n), index(axis), norm, extents), x, out)

    return _named(function, name, summary)


def _along_axes(name: str, default_axes: Axes, summary: str = "") -> AlongAxes:
    base = name[:-1]

    def function(
        x: Any, s: Axes = None, axes: Axes = default_axes, norm: Norm = None, overwrite_x: bool = False,
        workers: int | None = None, *, plan: None = None, out: Any = None, dim: Any = None,
        samples: Axes = None, modes: Axes = None, centered: bool = False,
    ) -> Any:  # fmt: skip
        if plan is not None:
            _refuse_plan()
        if workers is not None:
            _check_workers(workers)
        if dim is not None:
            axes = dim_for(axes, default_axes, dim)
        extents = _extents(samples, modes, centered)
        return transform((spectral, base, integers(s, "shape"), integers(axes, "axes"), norm, extents), x, out)

    return _named(function, name, summary)


def _trigonometric_along_axis(name: str) -> TrigonometricAlongAxis:
    def function(
        x: Any, type: int = 2, n: Any = None, axis: Any = -1, norm: Norm = None, overwrite_x: bool = False,
        workers: int | None = None, orthogonalize: bool | None = None, *, out: Any = None, dim: Any = None,
        samples: Axes = None, modes: Axes = None,
    ) -> Any:  # fmt: skip
        if workers is not None:
            _check_workers(workers)
        if dim is not None:
            axis = dim_for(axis, -1, dim)
        weighs = None if orthogonalize is None else bool(orthogonalize)
        extents = _extents(samples, modes, False)
        return transform((trigonometric, name, integer(type), integer(n), index(axis), norm, weighs, extents), x, out)

    return _named(function, name)


def _trigonometric_along_axes(name: str) -> TrigonometricAlongAxes:
    base = name[:-1]

    def function(
        x: Any, type: int = 2, s: Axes = None, axes: Axes = None, norm: Norm = None, overwrite_x: bool = False,
        workers: int | None = None, orthogonalize: bool | None = None, *, out: Any = None, dim: Any = None,
        samples: Axes = None, modes: Axes = None,
    ) -> Any:  # fmt: skip
        if workers is not None:
            _check_workers(workers)
        if dim is not None:
            axes = dim_for(axes, None, dim)
        weighs = None if orthogonalize is None else bool(orthogonalize)
        request = (trigonometric, base, integer(type), integers(s, "shape"), integers(axes, "axes"), norm, weighs)
        return transform((*request, _extents(samples, modes, False)), x, out)

    return _named(function, name)


fft = _along_axis("fft")
ifft = _along_axis("ifft")
rfft = _along_axis("rfft")
irfft = _along_axis("irfft")
hfft = _along_axis("hfft")
ihfft = _along_axis("ihfft")
fft2 = _along_axes("fft2", (-2, -1))
ifft2 = _along_axes("ifft2", (-2, -1))
rfft2 = _along_axes("rfft2", (-2, -1))
irfft2 = _along_axes("irfft2", (-2, -1))
hfft2 = _along_axes("hfft2", (-2, -1))
ihfft2 = _along_axes("ihfft2", (-2, -1))
fftn = _along_axes("fftn", None)
ifftn = _along_axes("ifftn", None)
rfftn = _along_axes("rfftn", None)
irfftn = _along_axes("irfftn", None)
hfftn = _along_axes("hfftn", None)
ihfftn = _along_axes("ihfftn", None)
dct = _trigonometric_along_axis("dct")
idct = _trigonometric_along_axis("idct")
dst = _trigonometric_along_axis("dst")
idst = _trigonometric_along_axis("idst")
dctn = _trigonometric_along_axes("dctn")
idctn = _trigonometric_along_axes("idctn")
dstn = _trigonometric_along_axes("dstn")
idstn = _trigonometric_along_axes("idstn")
dht = _along_axis("dht", "The discrete Hartley transform, H[k] = Σ x[j]·(cos + sin)(2π·jk/n),")
idht = _along_axis("idht", "The inverse of dht")
dhtn = _along_axes("dhtn", None, "dht along each of several axes")
idhtn = _along_axes("idhtn", None, "The inverse of dhtn")
