"""A backend for scipy.fft: pass this module to `scipy.fft.set_backend` or `set_global_backend`.

What Wingbeat cannot do, which is long double, more than 8 axes, `plan=`, `fht` and `ifht`, is left to the next backend.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

import numpy as np

from wingbeat import _scipy_functions
from wingbeat._array import CPU

__all__: list[str] = []
__ua_domain__ = "numpy.scipy.fft"

_MOST_AXES = 8


def _becomes_numpy(x: Any) -> bool:
    """SciPy returns NumPy arrays for all that is in host memory, unless it is told to follow the array API."""
    if isinstance(x, np.ndarray) or not hasattr(x, "__dlpack_device__"):
        return hasattr(x, "__array__") or not hasattr(x, "__cuda_array_interface__")
    return x.__dlpack_device__()[0] == CPU and not os.environ.get("SCIPY_ARRAY_API")


def __ua_function__(method: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    function = getattr(_scipy_functions, method.__name__, None)
    x = args[0] if args else kwargs.get("x")
    if function is None or kwargs.get("plan") is not None:
        return NotImplemented
    if _becomes_numpy(x):
        x = np.asarray(x)
        if x.dtype.char in "gG":
            return NotImplemented
        if x.dtype.kind not in "biufc":
            x = x.astype(np.float64)
    if method.__name__.endswith("n") and getattr(x, "ndim", 0) > _MOST_AXES:
        return NotImplemented
    return function(x, *args[1:], **{name: value for name, value in kwargs.items() if name != "x" or args})
