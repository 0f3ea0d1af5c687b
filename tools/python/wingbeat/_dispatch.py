"""Sends a function's request straight to a plan, or to PyTorch's operator or JAX's primitive."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Sequence
from typing import Any

from wingbeat import _native
from wingbeat._calls import adopt, is_from, run
from wingbeat._errors import UnavailableError
from wingbeat._library import layout_of
from wingbeat._step import Request
from wingbeat._whole_job import JobCall, run_job

Entry = Callable[[Request, Any, Any, Any], Any]
# By the input's type. Each call looks here, and a plain dict is quicker than functools' caches.
_entries: dict[type, Entry] = {}


def _for_array(request: Request, x: Any, out: Any, filters: Any) -> Any:
    library, x = adopt(x)
    return run(library, request, x, out, filters)


@functools.lru_cache(maxsize=64)
def goes_through_xla(kind: type) -> bool:
    """Whether these are JAX's arrays, and it can call the library. If it cannot, concrete ones go through DLPack."""
    is_traced = is_from("jax.core", "Tracer", kind)
    if not is_traced and not is_from("jax", "Array", kind):
        return False
    if (jax := sys.modules["jax"]).__version_info__ < (0, 10):
        obstacle = f"JAX 0.10 or later, and this is {jax.__version__}: upgrade it"
    elif not hasattr(_native, "xla_registration"):
        obstacle = "XLA's headers, which this build of Wingbeat lacked: build it again, with jaxlib installed"
    else:
        return True
    if is_traced:
        raise UnavailableError(f"jit, grad and vmap need {obstacle}")
    return False


def _entry_for(kind: type) -> Entry:
    if goes_through_xla(kind):
        from wingbeat import _jax

        return _jax.transform
    if not is_from("torch", "Tensor", kind):
        return _for_array
    from wingbeat import _torch_calls

    return _torch_calls.transform_for(kind)


def _is_any_torch_compiling() -> bool:
    torch = sys.modules.get("torch")
    try:
        return torch is not None and torch.compiler.is_dynamo_compiling()
    except AttributeError:  # Other arrays work beside any version.
        return False


# Each call asks this too. It is never bound again, since torch.compile would then compile again.
is_torch_compiling: Callable[[], bool] = getattr(
    sys.modules.get("torch.compiler"), "is_dynamo_compiling", _is_any_torch_compiling
)


def transform(request: Request, x: Any, out: Any, filters: Any = None) -> Any:
    if is_torch_compiling() and isinstance(x, sys.modules["torch"].Tensor):
        # Straight there, since torch.compile does not trace through caches.
        from wingbeat import _torch_compile

        return _torch_compile.record(request, x, out, filters)
    entry = _entries.get(x.__class__) or _entries.setdefault(x.__class__, _entry_for(x.__class__))
    return entry(request, x, out, filters)


def is_for_xla(x: Any) -> bool:
    return not is_torch_compiling() and goes_through_xla(x.__class__)


def described(array: Any) -> tuple[Any, str]:
    """The array, and text that holds its dtype's name. Of one that may be traced, only attributes are read."""
    if hasattr(array, "dtype"):
        return array, str(array.dtype)
    library, array = adopt(array)
    return array, layout_of(library, array).dtype


def transposed(x: Any) -> Any:
    """With its last two axes swapped, if it has two."""
    if hasattr(x, "swapaxes"):
        return x.swapaxes(-1, -2) if x.ndim > 1 else x
    library, x = adopt(x)
    return library.move_axis(x, -1, -2) if len(layout_of(library, x).shape) > 1 else x


def perform_job(call: JobCall, arrays: Sequence[Any], numbers: Sequence[float]) -> list[Any]:
    if isinstance(arrays[0], getattr(sys.modules.get("torch"), "Tensor", ())):
        if is_torch_compiling():
            from wingbeat import _torch_compile

            return _torch_compile.record_job(call, arrays, numbers)
        from wingbeat import _torch_calls

        return _torch_calls.perform_job(call, arrays, numbers)
    if is_for_xla(arrays[0]):
        from wingbeat import _jax_jobs

        return _jax_jobs.perform_job(call, arrays)
    libraries, adopted = zip(*map(adopt, arrays))
    for library, array in zip(libraries, arrays):
        if library is not libraries[0]:
            wanted = libraries[0].name
            raise TypeError(f"every array must be a {wanted} array like the first, not {type(array).__name__}")
    return run_job(libraries[0], call, adopted, numbers)
