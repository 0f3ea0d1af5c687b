"""The short-time Fourier transform, as a batch of frames whose load code cuts them out of their clips."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Literal, TypeVar

from wingbeat import _constants as c
from wingbeat._dispatch import perform_job, transposed
from wingbeat._frames import Framed, frame_sizes
from wingbeat._layout import COMPLEX_OF, DTYPES, REAL_OF
from wingbeat._library import Library
from wingbeat._problem import problem_text
from wingbeat._program import element_text
from wingbeat._step import Promotion, Step
from wingbeat._tracing import Tracing
from wingbeat._whole_job import ArrayType, Execution, Signature

A = TypeVar("A")
PadMode = Literal["reflect", "constant", "replicate", "circular"]

# Where sample j lies in a clip of n, if that is outside it. j is unsigned, so a negative one is huge.
_FOLDS = {
    "reflect": "j = min(min(j, -j), 2 * (n - 1) - j);",
    "constant": "if (j >= n) return Sample{};",
    "replicate": "j = j < n ? j : j < -j ? n - 1 : 0;",
    "circular": "j = min(min(j, j + n), j - n);",
}
# The clip's length and its count of frames are launch arguments, so one kernel serves every clip.
_LOAD = """\
using Int = {integer}_t;
using Sample = {sample};
WB_INLINE Sample load({stored}, const Element& at) {{
  const Int n = at.scalar<int64_t>(0), frames = at.scalar<int64_t>(1), row = at.row, clip = row / frames;
  Int j = (row - clip * frames) * {hop} - {margin} + Int(at.position[0]);
  {fold}
  return {element}{weight};
}}
"""


class _Stft(Framed, kind="stft"):
    """Its words start with the pad mode, and its result has the frames before the bins."""

    def _operator(self, dtype: str) -> str:
        if dtype in REAL_OF and "onesided" in self.words:
            raise ValueError("a complex input has no one-sided spectrum: leave onesided out")
        return "fft" if dtype in REAL_OF or "twosided" in self.words else "rfft"

    def signature(self, given: Sequence[ArrayType], promotion: Promotion) -> Signature:
        (shape, dtype), real, mode = given[0], self.real_of(given, promotion), self.words[0]
        if not shape or shape[-1] < max(1, self.length - 2 * self.margin):
            raise ValueError(f"the input's last axis must fill a frame of {self.length}, and its shape is {shape}")
        if mode in ("reflect", "circular") and shape[-1] < self.margin + (mode == "reflect"):
            raise ValueError(
                f"pad_mode={mode!r} cannot make {self.margin} samples from a clip of {shape[-1]}: use 'constant'"
            )
        frames = 1 + (shape[-1] + 2 * self.margin - self.length) // self.hop
        bins = self.length // 2 + 1 if self._operator(dtype) == "rfft" else self.length
        result = real if "magnitude" in self.words or "power" in self.words else COMPLEX_OF[real]
        return Signature(
            [given[0], *self.window_type(given, promotion)], [ArrayType((*shape[:-1], frames, bins), result)]
        )

    def prepare(self, library: Library, arrays: Sequence[Any], given: Sequence[ArrayType]) -> list[Any]:
        return [arrays[0], *self.prepared_window(library, arrays, given)]

    def execution(self, signature: Signature) -> Execution:
        ((shape, dtype), *window), (result,) = signature.prepared, signature.results
        operator, rows = self._operator(dtype), math.prod(result.shape[:-1])
        code = _LOAD.format(
            integer="uint32" if max(rows, math.prod(shape) + self.length + self.hop) < 2**31 else "uint64",
            sample="complex<real>" if dtype in REAL_OF else "real",
            stored="real" if operator == "rfft" else "complex<real>",
            hop=self.hop,
            margin=self.margin,
            fold=_FOLDS[self.words[0]] if self.margin else "",
            element=element_text(dtype, 0, "clip * n + j"),
            weight=" * at.pointer<const real>(1)[at.position[0]]" if window else "",
        )
        options = {"batch": rows, "norm": self.norm, "itype": "none"}
        options |= {detector: detector in self.words for detector in ("magnitude", "power")}
        problem = problem_text(operator, self.length, DTYPES[result.dtype].scalar, options)
        arrays = range(c.ARRAY_ARGUMENT, c.ARRAY_ARGUMENT + len(signature.prepared))
        return Execution(problem, {"load": code}, [*arrays, c.OUTPUT], (shape[-1], result.shape[-2]))

    def plainly(
        self, tracing: Tracing, arrays: Sequence[Any], numbers: Sequence[float], signature: Signature
    ) -> list[Any]:
        library, (shape, dtype), given = tracing.library, signature.results[0], signature.prepared[0].dtype
        real = REAL_OF.get(dtype, dtype)
        x = self._padded(library, library.as_dtype(arrays[0], given, COMPLEX_OF[real] if given in REAL_OF else real))
        # Slices of whole hops have a quicker gradient than a gather has, and one that is the same on every run.
        batch, frames = shape[:-2], shape[-2]
        hops = frames + self.overlap - 1
        x = library.resize(x, (*batch, hops * self.hop)).reshape((*batch, hops, self.hop))
        x = library.namespace.concatenate([x[..., hop : hop + frames, :] for hop in range(self.overlap)], -1)
        x = x[..., : self.length] * arrays[1] if len(arrays) > 1 else x[..., : self.length]
        step = Step(self._operator(given), (-1,), shape[-1:], norm=self.norm)
        z = tracing.apply(step, library.as_dtype(x, tracing.dtype_of(x), COMPLEX_OF[real]) if step.takes_reals else x)
        return [z.real**2 + z.imag**2 if "power" in self.words else abs(z) if "magnitude" in self.words else z]

    def _padded(self, library: Library, x: Any) -> Any:
        mode, margin, namespace = self.words[0], self.margin, library.namespace
        edge = (*x.shape[:-1], margin)
        if margin == 0:
            return x
        if mode == "reflect":
            ends = [namespace.flip(x[..., 1 : margin + 1], (-1,)), namespace.flip(x[..., -margin - 1 : -1], (-1,))]
        elif mode == "circular":
            ends = [x[..., -margin:], x[..., :margin]]
        elif mode == "replicate":
            ends = [library.broadcast(x[..., :1], edge), library.broadcast(x[..., -1:], edge)]
        else:
            ends = [library.pad(x[..., :0], edge)] * 2
        return namespace.concatenate([ends[0], x, ends[1]], -1)


def stft(
    x: A, n_fft: int, hop_length: int | None = None, win_length: int | None = None, window: A | None = None,
    center: bool = True, pad_mode: PadMode = "reflect", normalized: bool = False, onesided: bool | None = None,
    power: float | None = None,
) -> A:  # fmt: skip
    """torch.stft with a complex result, for any DLPack array: (..., samples) to (..., bins, frames).

    `power=1` gives the bins' magnitudes instead, and `power=2` their squares. As PyTorch's is, the result is a view in
    which each frame's bins are neighbours.
    """
    if pad_mode not in _FOLDS:
        raise ValueError(f"pad_mode must be one of {', '.join(_FOLDS)}, not {pad_mode!r}")
    if power not in (None, 1, 2):
        raise ValueError(f"power must be None, 1 or 2, not {power!r}: raise the magnitudes to any other")
    text = f"{pad_mode}{' center' if center else ''}{' normalized' if normalized else ''}"
    text += "" if onesided is None else " onesided" if onesided else " twosided"
    text += "" if power is None else " magnitude" if power == 1 else " power"
    call = ("stft", text, frame_sizes(n_fft, hop_length, win_length))
    result: A = transposed(perform_job(call, [x] if window is None else [x, window], [])[0])
    return result
