"""What Wingbeat needs from an array library, and NumPy's answers."""

from __future__ import annotations

import abc
import functools
import math
import numbers
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from wingbeat._array import download
from wingbeat._layout import HOST, Layout, Shape, check_dtype, have_same_bits
from wingbeat._step import SIGN_FLAGS, Job, Promotion, Step


class Library(abc.ABC):
    """The conversions are written for the array API standard."""

    name: str
    namespace: Any
    promotion = Promotion(integers_become="float64", keeps_halves=False)
    # Whether its arrays always go through staging buffers, even on the emulator.
    is_host_only = False
    packs_cheaply = True

    def adopt(self, x: Any) -> Any:
        """The array in a form whose memory holds its values."""
        return x

    @abc.abstractmethod
    def owns(self, x: Any) -> bool: ...

    @abc.abstractmethod
    def signature(self, x: Any) -> Hashable:
        """All that `layout` needs, in whatever form is quickest to get."""

    @abc.abstractmethod
    def layout(self, signature: Any) -> Layout: ...

    @abc.abstractmethod
    def address(self, x: Any) -> int: ...

    @abc.abstractmethod
    def allocator(self, layout: Layout) -> Callable[[], Any]:
        """Makes uninitialised packed arrays, which the current stream may use at once."""

    def compiled(self, job: Job, given: Layout) -> Callable[[Any, Any, Any], Any] | None:
        """The whole job as a launch, if the library compiles and runs it and lends no addresses."""
        return None

    def stream_finder(self, gpu: int) -> Callable[[], int]:
        return int

    def keep(self, made: Any) -> Any:
        """Returns an array that this call made. If a graph is capturing the call, its memory lasts as long as that."""
        return made

    def finish(self, gpu: int) -> None:
        """Waits for the work, if the library's arrays would not."""

    def deliver(self, result: Any) -> Any:
        """The caller's kind of array, from what the allocator made."""
        return result

    def prepare_to_write(self, out: Any) -> None:
        """Checks an array that is about to be overwritten."""
        if not self.owns(out):
            raise TypeError(f"out must be a {self.name} array like the input, not {type(out).__name__}")

    def require_data(self, x: Any, action: str) -> None:
        """Raises if `action` would silently cut the array off from its gradient, or from whatever traces it."""

    def admitter(self, checked: Sequence[Any], written: Sequence[int]) -> Callable[[Sequence[Any]], bool]:
        """Tells whether other arrays of the same types can stand for these, and if so prepares to write some."""
        signatures = list(map(self.signature, checked))

        def admit(arrays: Sequence[Any]) -> bool:
            if list(map(self.signature, arrays)) != signatures:
                return False
            for place in written:
                self.prepare_to_write(arrays[place])
            return True

        return admit

    def companion(self, array: Any, gpu: int, role: str) -> tuple[Any, Layout]:
        """Checks another array of the same call."""
        if not self.owns(array):
            raise TypeError(f"{role} must be a {self.name} array like the input, not {type(array).__name__}")
        array = self.adopt(array)
        layout = layout_of(self, array)
        if layout.gpu != gpu:
            raise ValueError(f"{role} must be on the same device as the input")
        return array, layout

    def assign(self, out: Any, values: Any) -> None:
        out[...] = values

    def cast(self, x: Any, dtype: str) -> Any:
        return x.astype(dtype)

    def as_dtype(self, x: Any, given: str, dtype: str) -> Any:
        return x if given == dtype else self.keep(self.cast(x, dtype))

    def filled(self, like: Any, shape: Shape, value: float, dtype: str) -> Any:
        """A new array on the device of `like`."""
        return self.namespace.full(shape, value, dtype=dtype)

    def doubles_of(self, x: Any) -> bytes | None:
        """A real array's values, as bytes so that they can be a key. None if the host cannot wait for them now."""
        return NUMPY.doubles_of(download(x))

    def doubles_later(self, x: Any) -> Callable[[], bytes | None]:
        """`doubles_of`, but the wait for a GPU may be put off until the result is called."""
        doubles = self.doubles_of(x)
        return lambda: doubles

    def pack(self, x: Any) -> Any:
        return self.namespace.ascontiguousarray(x)

    def copy(self, x: Any) -> Any:
        return self.namespace.asarray(x, copy=True)

    def from_numpy(self, values: Any, gpu: int) -> Any:
        return self.namespace.asarray(values)

    def broadcast(self, x: Any, shape: Shape) -> Any:
        return self.namespace.broadcast_to(x, shape)

    def move_axis(self, x: Any, source: int, target: int) -> Any:
        return self.namespace.moveaxis(x, source, target)

    def roll(self, x: Any, shifts: Shape, axes: Shape) -> Any:
        return self.namespace.roll(x, shifts, axes)

    def check_limbs(self, x: Any) -> None:
        """For signed limbs."""
        if not self.promotion.keeps_bits and (x < 0).any():
            raise ValueError("a limb cannot be negative: if these are raw bits, view the array as uint64")

    def convert(self, x: Any, given: str, dtype: str, step: Step, sign_flag: str) -> Any:
        """Casts by value. Signed residues are raw bits if the step lacks their flag."""
        if given == dtype:
            return x
        if step.operator == "ntt" and given.startswith("int") and sign_flag not in step.options.split():
            if step.has_limbs:
                self.check_limbs(x)
            elif given == "int32":
                x = self.keep(self.cast(x, "uint32"))
        return self.keep(self.cast(x, dtype))

    def as_filters(self, x: Any, layout: Layout, shape: Shape, dtype: str, step: Step) -> Any:
        """The array, converted and packed, and repeated to fill `shape` if that has more elements."""
        if step.has_limbs or not have_same_bits(layout.dtype, dtype):
            x = self.convert(x, layout.dtype, dtype, step, SIGN_FLAGS[1])
        if math.prod(shape) != math.prod(layout.shape):
            return self.keep(self.pack(self.broadcast(x, (1,) * (len(layout.shape) - len(shape)) + shape)))
        return x if layout.is_packed else self.keep(self.pack(x))

    def pad(self, x: Any, shape: Shape) -> Any:
        padded = self.namespace.zeros(shape, dtype=x.dtype)
        padded[tuple(map(slice, x.shape))] = x
        return padded

    def resize(self, x: Any, shape: Shape) -> Any:
        """Crops each axis, or pads it with zeros."""
        if any(have > want for have, want in zip(x.shape, shape)):
            x = x[tuple([slice(min(have, want)) for have, want in zip(x.shape, shape)])]
        return self.keep(self.pad(x, shape)) if any(have < want for have, want in zip(x.shape, shape)) else x

    def conform(self, x: Any, shape: Shape, dtype: str, job: Job) -> Any:
        """The input of a job's step, from an array of this shape and dtype."""
        if shape != job.shape:
            x = self.broadcast(x, job.shape) if job.step.mode else self.resize(x, job.shape)
        return self.convert(x, dtype, job.dtype, job.step, SIGN_FLAGS[0])


@functools.lru_cache(maxsize=256)
def _layout(library: Library, signature: Hashable) -> Layout:
    return library.layout(signature)


def layout_of(library: Library, x: Any) -> Layout:
    return _layout(library, library.signature(x))


def _unboxed(objects: Any) -> Any:
    """An array of Python's numbers in the dtype that a list of them would get, or else in floats."""
    if not all(isinstance(value, numbers.Number | np.bool_) for value in objects.flat):
        return objects
    array = np.array(objects.tolist()).reshape(objects.shape)
    if not array.dtype.hasobject:
        return array
    return objects.astype(
        complex if any(isinstance(value, complex | np.complexfloating) for value in objects.flat) else float
    )


class NumPy(Library):
    name = "NumPy"
    namespace = np
    is_host_only = True

    def adopt(self, x: Any) -> Any:
        array = np.asarray(x)
        if array.dtype.kind == "O":
            return _unboxed(array)
        if array.dtype.isnative and array.flags.aligned:
            return array
        return array.astype(array.dtype.newbyteorder("="))

    def owns(self, x: Any) -> bool:
        return isinstance(x, np.ndarray)

    def copy(self, x: Any) -> Any:
        return x.copy()

    def doubles_of(self, x: Any) -> bytes:
        return np.asarray(x, float).tobytes()

    def signature(self, x: Any) -> Hashable:
        return x.shape, x.strides, x.dtype

    def layout(self, signature: Any) -> Layout:
        shape, strides, dtype = signature
        if not dtype.isnative:  # Only an out= can be, and NumPy must then write it.
            return Layout(shape, None, check_dtype(dtype.name), HOST)
        return Layout.of(shape, strides, str(dtype), HOST, in_bytes=True)

    def address(self, x: Any) -> int:
        return int(x.ctypes.data)

    def allocator(self, layout: Layout) -> Callable[[], Any]:
        return functools.partial(np.empty, layout.shape, layout.dtype)

    def prepare_to_write(self, out: Any) -> None:
        super().prepare_to_write(out)
        if not out.flags.writeable:
            raise ValueError("out is read-only: pass an array that can be written")


NUMPY = NumPy()
