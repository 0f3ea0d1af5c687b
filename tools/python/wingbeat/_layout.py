"""Element types and where an array's elements lie, in terms that no array library owns."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

Shape = tuple[int, ...]

# Stands for a GPU's number where the memory is the host's.
HOST = -1


class Dtype(NamedTuple):
    scalar: str  # As in problem text.
    size: int
    dlpack_code: int


DTYPES = {
    "bool": Dtype("u8", 1, 6),
    "int8": Dtype("i8", 1, 0),
    "uint8": Dtype("u8", 1, 1),
    "int16": Dtype("i16", 2, 0),
    "uint16": Dtype("u16", 2, 1),
    "int32": Dtype("u32", 4, 0),
    "uint32": Dtype("u32", 4, 1),
    "int64": Dtype("u64", 8, 0),
    "uint64": Dtype("u64", 8, 1),
    "float8_e4m3fn": Dtype("f8e4m3", 1, 10),
    "float8_e5m2": Dtype("f8e5m2", 1, 12),
    "float16": Dtype("f16", 2, 2),
    "bfloat16": Dtype("bf16", 2, 4),
    "float32": Dtype("f32", 4, 2),
    "float64": Dtype("f64", 8, 2),
    "complex32": Dtype("f16", 4, 5),
    "complex64": Dtype("f32", 8, 5),
    "complex128": Dtype("f64", 16, 5),
}
REAL_OF = {"complex32": "float16", "complex64": "float32", "complex128": "float64"}
COMPLEX_OF = {real: pair for pair, real in REAL_OF.items()}
FLOATS = ("float16", "bfloat16", "float32", "float64", *REAL_OF)
WORDS = ("int32", "uint32", "int64", "uint64")


def check_dtype(name: str) -> str:
    if name not in DTYPES:
        raise TypeError(f"Wingbeat cannot take an array of {name}: convert it to float64 or complex128 first")
    return name


def have_same_bits(first: str, second: str) -> bool:
    """Whether two dtypes are one scalar to a problem, as words that differ only in sign are."""
    return DTYPES[first][:2] == DTYPES[second][:2]


def packed_strides(shape: Sequence[int]) -> Shape:
    return tuple(math.prod(max(length, 1) for length in shape[axis + 1 :]) for axis in range(len(shape)))


def broadcast_shape(shapes: Sequence[Shape]) -> Shape | None:
    """None if they do not broadcast. Their lengths may be symbols."""
    result = [1] * max([len(shape) for shape in shapes])
    for shape in shapes:
        for axis in range(-len(shape), 0):
            if result[axis] == 1:
                result[axis] = shape[axis]
            elif shape[axis] != 1 and shape[axis] != result[axis]:
                return None
    return tuple(result)


class Layout(NamedTuple):
    shape: Shape
    strides: Shape | None  # In elements. None if they are no whole number of elements.
    dtype: str
    gpu: int

    @staticmethod
    def packed(shape: Shape, dtype: str, gpu: int) -> Layout:
        return Layout(shape, packed_strides(shape), dtype, gpu)

    @staticmethod
    def of(shape: Sequence[int], strides: Sequence[int], dtype: str, gpu: int, *, in_bytes: bool = False) -> Layout:
        """Strides that are never stepped get their packed values, so that equal layouts compare equal."""
        size = DTYPES[check_dtype(dtype)].size
        unit = size if in_bytes else 1
        steps = [
            stride if length > 1 and 0 not in shape else usual * unit
            for length, stride, usual in zip(shape, strides, packed_strides(shape), strict=True)
        ]
        whole = all(step % unit == 0 for step in steps)
        return Layout(tuple(shape), tuple(step // unit for step in steps) if whole else None, dtype, gpu)

    def cropped(self, shape: Shape) -> Layout:
        return self if self.strides is None else Layout.of(shape, self.strides, self.dtype, self.gpu)

    def broadcast(self, shape: Shape) -> Layout:
        if self.strides is None:
            return self
        strides = [stride if length > 1 else 0 for length, stride in zip(self.shape, self.strides, strict=True)]
        return Layout.of(shape, [0] * (len(shape) - len(strides)) + strides, self.dtype, self.gpu)

    @property
    def is_packed(self) -> bool:
        return self.strides == packed_strides(self.shape)

    @property
    def span(self) -> range:
        """The bytes from the lowest element to the highest, counted from index zero."""
        assert self.strides is not None
        if 0 in self.shape:
            return range(0)
        size = DTYPES[self.dtype].size
        reaches = [(length - 1) * stride * size for length, stride in zip(self.shape, self.strides, strict=True)]
        return range(sum(min(reach, 0) for reach in reaches), sum(max(reach, 0) for reach in reaches) + size)
