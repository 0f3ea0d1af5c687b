"""What stft and istft share: their frames and windows, in code and in an array library's own operations."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from wingbeat._layout import REAL_OF, Shape
from wingbeat._library import Library
from wingbeat._spectral import common_real
from wingbeat._step import Promotion, integer
from wingbeat._whole_job import ArrayType, WholeJob


def frame_sizes(n_fft: int, hop_length: int | None, win_length: int | None) -> tuple[int, int, int]:
    """With PyTorch's defaults."""
    length, hop, width = integer(n_fft) or 0, integer(hop_length), integer(win_length)
    hop, width = length // 4 if hop is None else hop, length if width is None else width
    if length < 1 or hop < 1:
        raise ValueError(f"n_fft and hop_length must be at least 1, not {length} and {hop}")
    if not 1 <= width <= length:
        raise ValueError(f"win_length must be from 1 to n_fft, {length}, not {width}")
    return length, hop, width


def placed(library: Library, x: Any, shape: Shape, start: int, length: int) -> Any:
    """Zeros of this length along the last axis, but for the array, which has this shape, from `start` on."""
    x = library.resize(x, (*shape[:-1], length))
    return library.keep(library.roll(x, (start,), (-1,))) if start else x


class Framed(WholeJob):
    """Its arrays are the input and perhaps a window. Its sizes start with `frame_sizes`, and its text is words."""

    always_has_window = False

    def __init__(self, text: str, sizes: Shape) -> None:
        self.words = text.split()
        self.length, self.hop, self.width = sizes[:3]
        self.margin = self.length // 2 if "center" in self.words else 0
        self.window_start = (self.length - self.width) // 2
        self.norm = "ortho" if "normalized" in self.words else "backward"

    @property
    def overlap(self) -> int:
        """The most frames that cover one sample."""
        return -(-self.length // self.hop)

    def broadcasts(self, place: int) -> bool:
        return place == 0

    def real_of(self, given: Sequence[ArrayType], promotion: Promotion) -> str:
        return "float64" if common_real([dtype for _, dtype in given], promotion) == "float64" else "float32"

    def window_type(self, given: Sequence[ArrayType], promotion: Promotion) -> list[ArrayType]:
        """Of the prepared window, which is as long as a frame. Empty if the job goes without one."""
        for shape, dtype in given[1:]:
            if dtype in REAL_OF:
                raise TypeError("the window must be real")
            if shape != (self.width,):
                raise ValueError(f"the window must have one axis of win_length, {self.width}, not the shape {shape}")
        has_window = self.always_has_window or len(given) > 1 or self.width < self.length
        return [ArrayType((self.length,), self.real_of(given, promotion))] if has_window else []

    def prepared_window(self, library: Library, arrays: Sequence[Any], given: Sequence[ArrayType]) -> list[Any]:
        if not self.window_type(given, library.promotion):
            return []
        real = self.real_of(given, library.promotion)
        if len(arrays) > 1:
            window = library.as_dtype(arrays[1], given[1].dtype, real)
        else:
            window = library.keep(library.filled(arrays[0], (self.width,), 1, real))
        return [
            placed(library, window, (self.width,), self.window_start, self.length)
            if self.width < self.length
            else window
        ]
