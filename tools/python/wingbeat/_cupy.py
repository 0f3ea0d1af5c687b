"""CuPy's arrays, current stream and memory pool. Like CuPy's own functions, these work on the current device."""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable
from typing import Any

import cupy

from wingbeat import _native
from wingbeat._layout import Layout
from wingbeat._library import NUMPY, Library


class CuPy(Library):
    name = "CuPy"
    namespace = cupy

    def owns(self, x: Any) -> bool:
        return isinstance(x, cupy.ndarray)

    def signature(self, x: Any) -> Hashable:
        gpu = cupy.cuda.runtime.getDevice()
        if x.size and x.data.device_id != gpu:
            raise ValueError(f"the array is on GPU {x.data.device_id}, but {gpu} is current: call `with x.device:`")
        return x.shape, x.strides, x.dtype, gpu

    def layout(self, signature: Any) -> Layout:
        shape, strides, dtype, gpu = signature
        return Layout.of(shape, strides, dtype.name, gpu, in_bytes=True)

    def address(self, x: Any) -> int:
        return int(x.data.ptr)

    def allocator(self, layout: Layout) -> Callable[[], Any]:
        return functools.partial(cupy.ndarray, layout.shape, cupy.dtype(layout.dtype))

    def stream_finder(self, gpu: int) -> Callable[[], int]:
        return lambda: int(cupy.cuda.get_current_stream().ptr)

    def doubles_of(self, x: Any) -> bytes | None:
        return None if cupy.cuda.get_current_stream().is_capturing() else NUMPY.doubles_of(x.get())

    def keep(self, made: Any) -> Any:
        # The pool knows nothing of graphs. A stream-ordered allocation is the graph's own, and must be freed within it.
        stream, gpu = cupy.cuda.get_current_stream().ptr, made.data.device_id
        if made.size and _native.capture_number(stream, gpu) and not isinstance(made.data.mem, cupy.cuda.MemoryAsync):
            _native.Lease(made, gpu).note_use(stream)
        return made


CUPY = CuPy()
