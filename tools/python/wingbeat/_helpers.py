"""The helpers that scipy.fft and torch.fft have beside their transforms."""

from __future__ import annotations

import bisect
import functools
import sys
from operator import index
from typing import Any, TypeVar

import numpy as np

from wingbeat._calls import adopt
from wingbeat._dispatch import goes_through_xla
from wingbeat._library import layout_of
from wingbeat._scipy_functions import Axes
from wingbeat._step import dim_for, integers, negative_axes

A = TypeVar("A")

_LONGEST_AXIS = 2**30
_FAST_PRIMES = (2, 3, 5, 7)


def _shifted(x: Any, axes: Axes, sign: int) -> Any:
    # Arrays that may be traced have no memory to adopt.
    tensor: Any = getattr(sys.modules.get("torch"), "Tensor", ())
    if isinstance(x, tensor):
        roll, shape = sys.modules["torch"].roll, x.shape
    elif goes_through_xla(x.__class__):
        roll, shape = sys.modules["jax"].numpy.roll, x.shape
    else:
        library, x = adopt(x)
        roll, shape = library.roll, x.shape if hasattr(x, "shape") else layout_of(library, x).shape
    given = integers(axes, "axes")
    chosen = negative_axes(range(len(shape)) if given is None else given, len(shape))
    return roll(x, tuple([sign * (shape[axis] // 2) for axis in chosen]), chosen) if chosen else x


def fftshift(x: A, axes: Axes = None, *, dim: Axes = None) -> A:
    """Moves frequency zero to the middle of these axes, or of all. The array's own library does the copy."""
    result: A = _shifted(x, dim_for(axes, None, dim), 1)
    return result


def ifftshift(x: A, axes: Axes = None, *, dim: Axes = None) -> A:
    """The inverse of fftshift, from which it differs for odd lengths."""
    result: A = _shifted(x, dim_for(axes, None, dim), -1)
    return result


def _frequencies(name: str, n: int, d: float, xp: Any, device: Any) -> Any:
    if index(n) < 1:
        raise ValueError(f"n must be at least 1, not {n}")
    if device is None:
        return getattr((xp or np).fft, name)(n, d=d)
    if xp is None:
        raise ValueError("device= belongs to an array library: name that too, as in xp=torch")
    return getattr(xp.fft, name)(n, d=d, device=device)


def fftfreq(n: int, d: float = 1.0, *, xp: Any = None, device: Any = None) -> Any:
    """The frequencies of fft's bins, for samples that are `d` apart, as an array of the module `xp` or of NumPy."""
    return _frequencies("fftfreq", n, d, xp, device)


def rfftfreq(n: int, d: float = 1.0, *, xp: Any = None, device: Any = None) -> Any:
    """The same for the n // 2 + 1 bins of rfft."""
    return _frequencies("rfftfreq", n, d, xp, device)


@functools.cache
def _fast_lengths() -> list[int]:
    lengths = [1]
    for prime in _FAST_PRIMES:
        lengths = [length * prime**power for length in lengths for power in range(31)]
        lengths = [length for length in lengths if length <= _LONGEST_AXIS]
    return sorted(lengths)


def next_fast_len(target: int, real: bool = False) -> int:
    """The least length from `target` on with no prime factor over 7. For a `real` transform it is also even."""
    if not 0 <= (target := index(target)) <= _LONGEST_AXIS:
        raise ValueError(f"the target must be a length from 0 to 2^30, not {target}")
    if target < 2:
        return target
    lengths, factor = _fast_lengths(), 2 if real else 1
    return factor * lengths[bisect.bisect_left(lengths, -(-target // factor))]
