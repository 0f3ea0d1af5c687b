"""Any library that speaks DLPack or the CUDA Array Interface, and JAX where it calls a Plan.

These lend neither stream nor allocator. So a transform runs on the default stream, into memory of Wingbeat's own, and
has finished when the library takes that memory over.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Hashable
from typing import Any

from wingbeat import _native
from wingbeat._array import Array, array_of, can_describe, describe, download, upload
from wingbeat._layout import HOST, Layout, Shape
from wingbeat._library import NUMPY, Library
from wingbeat._step import Promotion, resized


class Foreign(Library):
    name = "DLPack"
    packs_cheaply = False

    def __init__(self, namespace: Any) -> None:
        self.namespace = namespace
        self._is_jax = getattr(namespace, "__name__", "") == "jax.numpy"
        self.promotion = Promotion(integers_become="float32", keeps_halves=False, keeps_bits=self._is_jax)

    def owns(self, x: Any) -> bool:
        return can_describe(x)

    def signature(self, x: Any) -> Hashable:
        return describe(x)[1]

    def layout(self, signature: Any) -> Layout:
        assert isinstance(signature, Layout)
        return signature

    def address(self, x: Any) -> int:
        return describe(x)[0]

    def allocator(self, layout: Layout) -> Callable[[], Any]:
        return functools.partial(Array, layout)

    def finish(self, gpu: int) -> None:
        if gpu != HOST:
            _native.synchronise(0, gpu)

    def deliver(self, result: Any) -> Any:
        return self._unnarrowed(self.namespace.from_dlpack(result), result.dtype)

    def _unnarrowed(self, x: Any, dtype: str) -> Any:
        if self._is_jax and x.dtype.name != dtype:
            raise TypeError(f"this call needs {dtype}, which JAX narrows to {x.dtype}: set jax_enable_x64")
        return x

    def prepare_to_write(self, out: Any) -> None:
        raise TypeError("out= cannot be an array that may be immutable, as JAX's are: take the result instead")

    def _function(self, name: str, purpose: str) -> Any:
        if not hasattr(self.namespace, name):
            raise TypeError(f"this array must be {purpose} first, and its library has no {name}() to do that")
        return getattr(self.namespace, name)

    def cast(self, x: Any, dtype: str) -> Any:
        astype = self._function("astype", f"converted to {dtype}")
        return self._unnarrowed(astype(x, getattr(self.namespace, dtype)), dtype)

    def filled(self, like: Any, shape: Shape, value: float, dtype: str) -> Any:
        return self.deliver(array_of(NUMPY.filled(None, shape, value, dtype), describe(like)[1].gpu))

    def check_limbs(self, x: Any) -> None:
        if not self.promotion.keeps_bits:
            NUMPY.check_limbs(download(x))

    def move_axis(self, x: Any, source: int, target: int) -> Any:
        return self._function("moveaxis", "transposed")(x, source, target)

    def roll(self, x: Any, shifts: Shape, axes: Shape) -> Any:
        return self._function("roll", "rolled")(x, shifts, axis=axes)

    def pack(self, x: Any) -> Any:
        if not describe(x)[1].is_packed:
            x = self._function("asarray", "made contiguous")(x, copy=True)
        if not describe(x)[1].is_packed:
            raise ValueError("this array must be made contiguous first")
        return x

    def copy(self, x: Any) -> Any:
        return self._function("asarray", "copied")(x, copy=True)

    def from_numpy(self, values: Any, gpu: int) -> Any:
        return array_of(values, gpu)

    def broadcast(self, x: Any, shape: Shape) -> Any:
        return self._function("broadcast_to", "broadcast")(x, shape)

    def resize(self, x: Any, shape: Shape) -> Any:
        self._function("concat", "resized")
        return super().resize(x, shape)

    def pad(self, x: Any, shape: Shape) -> Any:
        for axis, length in enumerate(shape):
            if length > x.shape[axis]:
                rest = resized(x.shape, [axis], [length - x.shape[axis]])
                x = self.namespace.concat([x, self.namespace.zeros(rest, dtype=x.dtype, device=x.device)], axis=axis)
        return x


def _through_host(convert: Callable[..., Any]) -> Callable[..., Any]:
    def method(library: Library, x: Any, *arguments: Any) -> Array:
        return array_of(convert(download(x), *arguments), describe(x)[1].gpu)

    return method


class Bare(Foreign):
    """Arrays that come with no functions, such as Numba's. NumPy converts them, and results are Wingbeat's arrays."""

    name = "DLPack or CUDA"
    cast = _through_host(NUMPY.cast)
    copy = _through_host(NUMPY.copy)
    broadcast = _through_host(NUMPY.broadcast)
    move_axis = _through_host(NUMPY.move_axis)
    roll = _through_host(NUMPY.roll)
    resize = _through_host(NUMPY.resize)

    def pack(self, x: Any) -> Any:
        return x if describe(x)[1].is_packed else self.copy(x)

    def deliver(self, result: Any) -> Any:
        return result

    def prepare_to_write(self, out: Any) -> None:
        interface = getattr(out, "__cuda_array_interface__", None)
        if interface is None or interface["data"][1]:
            super().prepare_to_write(out)

    def assign(self, out: Any, values: Any) -> None:
        staged = download(out)
        staged[...] = download(values)
        upload(out, staged)


_BARE = Bare(None)
_foreign = functools.cache(Foreign)


def library_for(x: Any) -> Library:
    if not hasattr(x, "__dlpack__"):
        return _BARE
    if hasattr(x, "__array_namespace__"):
        return _foreign(x.__array_namespace__())
    package = sys.modules.get(type(x).__module__.partition(".")[0])
    return _foreign(package) if hasattr(package, "from_dlpack") else _BARE
