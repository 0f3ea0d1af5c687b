"""Arrays that are known only through DLPack or the CUDA Array Interface, and Wingbeat's own, which speaks both."""

from __future__ import annotations

import ctypes
from typing import Any

import numpy as np

from wingbeat import _native
from wingbeat._layout import DTYPES, HOST, Layout, packed_strides

CPU, _CUDA, _CUDA_HOST, _CUDA_MANAGED = 1, 2, 3, 13
_LEGACY_STREAM = 1
_HOST_ALIGNMENT = 256  # JAX copies what is less aligned than 64.
_DTYPE_NAMES = {(dtype.dlpack_code, 8 * dtype.size): name for name, dtype in DTYPES.items()}
_NUMPY_DTYPES = {name: np.dtype(name) for name in DTYPES if hasattr(np, f"{name}_" if name == "bool" else name)}


class Array:
    """A packed result, which any library can take over through DLPack or the CUDA Array Interface."""

    def __init__(self, layout: Layout) -> None:
        self.shape = layout.shape
        self.dtype = layout.dtype
        self._layout = layout
        self._memory: Any
        if layout.gpu == HOST:
            memory = np.empty(len(layout.span) + _HOST_ALIGNMENT, np.uint8)
            self._memory = memory[-memory.ctypes.data % _HOST_ALIGNMENT :]
            self._address = int(self._memory.ctypes.data)
        else:
            self._memory = _native.Memory(len(layout.span), layout.gpu)
            self._address = self._memory.address

    def __getstate__(self) -> tuple[Any, int]:
        return download(self), self._layout.gpu

    def __setstate__(self, state: tuple[Any, int]) -> None:
        vars(self).update(vars(array_of(*state)))

    def __repr__(self) -> str:
        place = "the host" if self._layout.gpu == HOST else f"cuda:{self._layout.gpu}"
        return f"<wingbeat.Array {self.shape} of {self.dtype} on {place}>"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        if self._layout.gpu != HOST:
            raise TypeError("this array is on a GPU: take it over with a GPU library's from_dlpack")
        view = _view_of(self._memory, self._layout)
        result = view.astype(view.dtype if dtype is None else dtype, copy=bool(copy))
        if copy is False and result is not view:
            raise ValueError(f"converting {self.dtype} to {result.dtype} takes a copy, which copy=False forbids")
        return result

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if self._layout.gpu == HOST or self.dtype not in _NUMPY_DTYPES:
            raise AttributeError("the CUDA Array Interface is for arrays of NumPy's dtypes on a GPU")
        data = (0 if 0 in self.shape else self._address, False)
        return {"version": 3, "shape": self.shape, "typestr": _NUMPY_DTYPES[self.dtype].str, "data": data}

    def __dlpack_device__(self) -> tuple[int, int]:
        return (CPU, 0) if self._layout.gpu == HOST else (_CUDA, self._layout.gpu)

    def __dlpack__(
        self, *, stream: Any = None, max_version: Any = None, dl_device: Any = None, copy: bool | None = None
    ) -> Any:
        moves = dl_device is not None and tuple(dl_device) != self.__dlpack_device__()
        if moves and (copy is False or dl_device[0] != CPU):
            raise BufferError("this array can only be shared where it is, or be copied to the host")
        if copy or moves:
            duplicate = Array(self._layout._replace(gpu=HOST) if moves else self._layout)
            _copy(duplicate._address, self._address, self._layout)
            _native.mark_as_copy(capsule := duplicate.__dlpack__(max_version=max_version))
            return capsule
        dtype, gpu = DTYPES[self.dtype], self._layout.gpu
        exporter = _native.exporter(self._memory, self._address, self.shape, dtype.dlpack_code, 8 * dtype.size, gpu)
        return exporter.__dlpack__(max_version=max_version)


def can_describe(x: Any) -> bool:
    return hasattr(x, "__dlpack__") or hasattr(x, "__cuda_array_interface__")


def describe(x: Any) -> tuple[int, Layout]:
    """An array's address and layout. The default stream may use it from here on."""
    if isinstance(x, Array):
        return x._address, x._layout
    return _describe_dlpack(x) if hasattr(x, "__dlpack__") else _describe_interface(x.__cuda_array_interface__)


def _describe_dlpack(x: Any) -> tuple[int, Layout]:
    kind, number = x.__dlpack_device__()
    if kind not in (CPU, _CUDA, _CUDA_HOST, _CUDA_MANAGED):
        raise TypeError(f"Wingbeat takes arrays in CPU or CUDA memory, not on DLPack's device type {int(kind)}")
    gpu = int(number) if kind in (_CUDA, _CUDA_MANAGED) else HOST
    stream = None if gpu == HOST else _LEGACY_STREAM
    try:
        capsule = x.__dlpack__(stream=stream, max_version=(1, 0), copy=False)
    except TypeError:
        capsule = x.__dlpack__(stream=stream)
    address, shape, strides, code, bits, lanes = _native.describe(capsule)
    dtype = _DTYPE_NAMES.get((code, bits), f"DLPack's type {code}, {bits} bits")
    if lanes != 1:
        raise TypeError(f"Wingbeat cannot take an array of {dtype}x{lanes}: view its lanes as an axis of their own")
    return address, Layout.of(shape, strides, dtype, gpu)


def _describe_interface(interface: dict[str, Any]) -> tuple[int, Layout]:
    if interface.get("mask") is not None:
        raise TypeError("Wingbeat cannot take a masked array: fill its gaps first")
    address, shape, dtype = interface["data"][0] or 0, interface["shape"], np.dtype(interface["typestr"])
    gpu = _native.gpu_at(address)
    strides = interface.get("strides") or [stride * dtype.itemsize for stride in packed_strides(shape)]
    layout = Layout.of(shape, strides, str(dtype), gpu, in_bytes=True)
    if layout.strides is None:
        raise ValueError("this array's strides are no whole number of elements: pass a contiguous copy")
    if (stream := interface.get("stream")) is not None:
        _native.synchronise(stream, gpu)
    return address, layout


def _copy(target: int, source: int, layout: Layout) -> None:
    """All the bytes of a layout's span, between the addresses of index zero. One side may be in host memory."""
    span = layout.span
    if layout.gpu == HOST:
        ctypes.memmove(target + span.start, source + span.start, len(span))
    else:
        _native.copy(target + span.start, source + span.start, len(span), layout.gpu)


def _view_of(memory: Any, layout: Layout) -> Any:
    if layout.dtype not in _NUMPY_DTYPES:
        raise TypeError(f"NumPy has no {layout.dtype}: convert this array with its own library first")
    dtype = _NUMPY_DTYPES[layout.dtype]
    strides = [stride * dtype.itemsize for stride in layout.strides or ()]
    return np.ndarray(layout.shape, dtype, memory, -layout.span.start, strides)


def download(x: Any) -> Any:
    """A NumPy copy of an array, with the same strides."""
    address, layout = describe(x)
    values = _view_of(np.empty(len(layout.span), np.uint8), layout)
    _copy(values.ctypes.data, address, layout)
    return values


def upload(x: Any, values: Any) -> None:
    """Overwrites an array with a NumPy one of the same dtype and strides."""
    address, layout = describe(x)
    _copy(address, values.ctypes.data, layout)


def array_of(values: Any, gpu: int) -> Array:
    """A copy of a NumPy array."""
    values = np.asarray(values, order="C")
    upload(result := Array(Layout.packed(values.shape, values.dtype.name, gpu)), values)
    return result
