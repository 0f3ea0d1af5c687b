"""GPU butterfly transforms for PyTorch, CuPy, JAX, NumPy and any other DLPack array."""

from wingbeat import _native, _nvrtc, scipy_backend
from wingbeat import math as math  # Not in __all__, where it would hide Python's own.
from wingbeat._array import Array
from wingbeat._butterflies import circle, hadamard, ntt, zeta
from wingbeat._convolve import convolve
from wingbeat._cupyx import serve_cupyx
from wingbeat._deployment import Trial, tune, warm
from wingbeat._errors import BadRequestError, CompilationError, DeviceError, Error, OutOfMemoryError, UnavailableError
from wingbeat._helpers import fftfreq, fftshift, ifftshift, next_fast_len, rfftfreq
from wingbeat._istft import istft
from wingbeat._kept import PlanCacheInfo, clear_plans, finish_compiling, plan_cache_info, set_plan_limit
from wingbeat._plan import ArraySpec, Plan, PreparedFilter
from wingbeat._problem import Problem, ProblemOptions
from wingbeat._roundtrip import roundtrip
from wingbeat._scipy_functions import (
    dct,
    dctn,
    dht,
    dhtn,
    dst,
    dstn,
    fft,
    fft2,
    fftn,
    hfft,
    hfft2,
    hfftn,
    idct,
    idctn,
    idht,
    idhtn,
    idst,
    idstn,
    ifft,
    ifft2,
    ifftn,
    ihfft,
    ihfft2,
    ihfftn,
    irfft,
    irfft2,
    irfftn,
    rfft,
    rfft2,
    rfftn,
)
from wingbeat._statistics import Statistics
from wingbeat._stft import stft

__all__ = [
    "Array",
    "ArraySpec",
    "BadRequestError",
    "CompilationError",
    "DeviceError",
    "Error",
    "OutOfMemoryError",
    "Plan",
    "PlanCacheInfo",
    "PreparedFilter",
    "Problem",
    "ProblemOptions",
    "Statistics",
    "Trial",
    "UnavailableError",
    "circle",
    "clear_plans",
    "convolve",
    "dct",
    "dctn",
    "dht",
    "dhtn",
    "dst",
    "dstn",
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "finish_compiling",
    "hadamard",
    "hfft",
    "hfft2",
    "hfftn",
    "idct",
    "idctn",
    "idht",
    "idhtn",
    "idst",
    "idstn",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ihfft",
    "ihfft2",
    "ihfftn",
    "irfft",
    "irfft2",
    "irfftn",
    "istft",
    "next_fast_len",
    "ntt",
    "plan_cache_info",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
    "roundtrip",
    "scipy_backend",
    "serve_cupyx",
    "set_plan_limit",
    "stft",
    "tune",
    "warm",
    "zeta",
]
__version__ = _native.version()

# Pickles and tracebacks then name the package, and not a private module that may move.
for _name in __all__:
    if callable(globals()[_name]):
        globals()[_name].__module__ = __name__

_nvrtc.use_wheel()
