"""The inverse short-time Fourier transform, as a batch of overlap-adds that each make one segment of a clip.

A sample's frames may lie on both sides of a segment's start, so neighbouring segments transform a few frames twice. In
return no two blocks add to one sample.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from wingbeat import _constants as c
from wingbeat._dispatch import perform_job, transposed
from wingbeat._frames import Framed, frame_sizes, placed
from wingbeat._layout import COMPLEX_OF, DTYPES, REAL_OF, Shape
from wingbeat._library import Library
from wingbeat._problem import problem_text
from wingbeat._step import Promotion, Step, integer
from wingbeat._tracing import Tracing
from wingbeat._whole_job import ArrayType, Execution, Signature

A = TypeVar("A")

_LEAST_ENVELOPE = 1e-11  # PyTorch's.
_LEAST_SEGMENT_SAMPLES = 4096  # Over all its frames, so that short ones still fill a thread block.
# The bytes of a segment of which an SM holds two, and one, with the share of its frames that must then be its own.
_TILES = ((64 << 10, 0.75), (128 << 10, 0.5))

# The counts of frames, segments and samples are launch arguments, so one kernel serves every clip.
# They are unsigned, so a frame or a sample before the first is huge. Addresses are opaque, or else the compiler would
# work each out afresh.
_PLACE = """\
using Int = {integer}_t;
struct Segment {{
  Int clip, first_hop, frames;
}};
WB_INLINE Segment segment_of(const Element& at) {{
  const Int segments = at.scalar<int64_t>(1), row = at.row;
  const Int clip = sizeof(Int) == 4 ? quotient(row, at.scalar<uint64_t>(3)) : row / segments;
  return {{clip, (row - clip * segments) * {hops} + {margin} / {hop}, Int(at.scalar<int64_t>(0))}};
}}
"""
# A frame beyond the clip is the nearest one times zero, which needs no branch. Any NaN that this brings lands only on
# samples that the nearest frame covers itself.
_LOAD = """\
WB_INLINE complex<real> load(complex<real>, const Element& at) {{
  const auto [clip, first_hop, frames] = segment_of(at);
  const Int frame = first_hop + Int(at.position[0]) - ({overlap} - 1);
  const Int nearest = frame < frames ? frame : frame < -frame ? frames - 1 : 0;
  const auto* const bins = opaque(at.pointer<const complex<real>>(1) + (clip * frames + nearest) * {bins});
  return bins[at.position[1]] * real(frame < frames ? 1 : 0);
}}
"""
# A sum arrives divided by the envelope of every frame that could cover it. Near a clip's ends fewer do.
_STORE = """\
static __noinline__ real near_end(real sum, const real* window, Int hop, Int place, Int frames) {{
  if (hop * {hop} + place >= (frames - 1) * {hop} + {length}) return 0;
  real whole = 0, envelope = 0;
  WB_ROLLED
  for (Int back = 0; place < {length}; ++back, place += {hop}) {{
    whole += window[place] * window[place];
    if (back <= hop && hop - back < frames) envelope += window[place] * window[place];
  }}
  return sum * whole / envelope;
}}
WB_INLINE real store(real sum, const Element& at) {{
  const auto [clip, first_hop, frames] = segment_of(at);
  const Int samples = at.scalar<int64_t>(2), first = first_hop * {hop} - {margin};
  const Int hop = first_hop + Int(at.position[0]), inner_hops = frames - min(frames, Int({overlap} - 1));
  real* const to = opaque(at.pointer<real>(2) + (int64_t(clip) * samples + first_hop * {hop} - {margin}));
  if (hop - ({overlap} - 1) >= inner_hops) sum = near_end(sum, at.pointer<const real>(0), hop, at.position[1], frames);
  if (first + Int(at.index) < samples) to[at.index] = sum;
  return sum;
}}
"""


def _power_of_two_from(least: int) -> int:
    return 1 << max(least - 1, 0).bit_length()


@functools.lru_cache(maxsize=64)
def _least_envelope(window: bytes, window_start: int, hop: int, frames: int, kept: range) -> float:
    """The least sum of the frames' squared windows over the kept samples."""
    squares = np.pad(np.frombuffer(window) ** 2, (window_start, 0))
    # Away from the ends it repeats with every hop, so most frames can be left out.
    frames = min(frames, -(-kept.stop // hop))
    spare = max(0, frames - 3 * -(-(len(squares) + kept.start) // hop))
    envelope = np.zeros(kept.stop - spare * hop + len(squares))
    for start in range(0, (frames - spare) * hop, hop):
        envelope[start : start + len(squares)] += squares
    return float(envelope[kept.start : kept.stop - spare * hop].min(initial=math.inf))


class _Istft(Framed, kind="istft"):
    """Its input has the frames before the bins. A fourth size is the result's length, if the caller gave one."""

    always_has_window = True

    def __init__(self, text: str, sizes: Shape) -> None:
        super().__init__(text, sizes)
        self._samples = sizes[3:]

    def _covered(self, frames: int) -> int:
        return (frames - 1) * self.hop + self.length

    def signature(self, given: Sequence[ArrayType], promotion: Promotion) -> Signature:
        (shape, dtype), real = given[0], self.real_of(given, promotion)
        if dtype not in REAL_OF:
            raise TypeError(f"istft takes a complex spectrogram, not one of {dtype}")
        if len(shape) < 2 or shape[-2] < 1:
            raise ValueError("istft takes (..., bins, frames), with at least one frame")
        is_onesided = "onesided" in self.words or ("twosided" not in self.words and shape[-1] != self.length)
        if shape[-1] != (bins := self.length // 2 + 1 if is_onesided else self.length):
            raise ValueError(f"with n_fft={self.length} the spectrogram must have {bins} bins, not {shape[-1]}")
        samples = self._samples or (self._covered(shape[-2]) - 2 * self.margin,)
        prepared = [ArrayType(shape, COMPLEX_OF[real]), *self.window_type(given, promotion)]
        return Signature(prepared, [ArrayType(shape[:-2] + samples, real)])

    def prepare(self, library: Library, arrays: Sequence[Any], given: Sequence[ArrayType]) -> list[Any]:
        dtype = COMPLEX_OF[self.real_of(given, library.promotion)]
        return [library.as_dtype(arrays[0], given[0].dtype, dtype), *self.prepared_window(library, arrays, given)]

    def value_check(self, library: Library, arrays: Sequence[Any], signature: Signature) -> Callable[[], None]:
        window = library.doubles_later(arrays[1]) if len(arrays) > 1 else np.ones(self.width).tobytes
        return lambda: self._check_window(window(), signature)

    def _check_window(self, window: bytes | None, signature: Signature) -> None:
        frames = signature.prepared[0].shape[-2]
        kept = range(self.margin, min(self.margin + signature.results[0].shape[-1], self._covered(frames)))
        if (
            window is None
            or (least := _least_envelope(window, self.window_start, self.hop, frames, kept)) > _LEAST_ENVELOPE
        ):
            return
        raise ValueError(
            f"this window cannot be inverted: at some sample its squares overlap to only {least:.3g}. "
            "Shorten hop_length, or use center=True or a window whose ends are not zero"
        )

    def _frames_in_segment(self, real: str) -> int:
        """A power of two, which tiles divide evenly. Handing over through L2 costs more than transforming twice."""
        shared = self.overlap - 1
        ample = _power_of_two_from(max(_LEAST_SEGMENT_SAMPLES // self.length, 16 * shared))
        for tile_bytes, least_own_share in _TILES:
            frames = min(ample, _power_of_two_from(tile_bytes // (self.length * DTYPES[real].size) + 1) // 2)
            if frames and frames - shared >= least_own_share * frames:
                return frames
        return _power_of_two_from(8 * shared)

    def execution(self, signature: Signature) -> Execution:
        ((shape, _), _), ((result, real),) = signature.prepared, signature.results
        frames = self._frames_in_segment(real)
        hops = frames - self.overlap + 1
        segments = -(-(self.margin % self.hop + result[-1]) // (hops * self.hop))
        rows = math.prod(result[:-1]) * segments
        reach = max(math.prod(shape), math.prod(result), self._covered(shape[-2])) + frames * max(self.length, self.hop)
        terms = {
            "integer": "uint32" if max(rows, reach) < 2**31 else "uint64",
            "length": self.length, "hop": self.hop, "margin": self.margin, "overlap": self.overlap, "hops": hops,
            "bins": shape[-1],
        }  # fmt: skip
        options = {"hop": self.hop, "weighted": True, "batch": rows, "norm": self.norm}
        return Execution(
            problem_text(
                "overlap-add", (frames, self.length), DTYPES[real].scalar, options | {"itype": "none", "otype": "none"}
            ),
            {"load": (_PLACE + _LOAD).format(**terms), "store": (_PLACE + _STORE).format(**terms)},
            [c.ARRAY_ARGUMENT + number for number in (1, 0, 2)],
            (shape[-2], segments, result[-1], (2**64 - 1) // segments),
        )

    def plainly(
        self, tracing: Tracing, arrays: Sequence[Any], numbers: Sequence[float], signature: Signature
    ) -> list[Any]:
        library, shape = tracing.library, signature.results[0].shape
        step = Step("rfft", (-1,), (self.length,), inverse=True, norm=self.norm)
        frames = tracing.apply(step, arrays[0][..., : self.length // 2 + 1])
        window = arrays[1]
        kept = slice(self.margin, min(self.margin + shape[-1], self._covered(frames.shape[-2])))
        envelope = self._added_up(library, library.broadcast(window * window, tuple(frames.shape[-2:])))
        return [library.resize(self._added_up(library, frames * window)[..., kept] / envelope[kept], shape)]

    def _added_up(self, library: Library, frames: Any) -> Any:
        *batch, count, _ = frames.shape
        frames = library.resize(frames, (*batch, count, self.overlap * self.hop))
        run, whole = (*batch, count * self.hop), (count + self.overlap - 1) * self.hop
        starts = range(0, self.overlap * self.hop, self.hop)
        return sum(
            placed(library, frames[..., start : start + self.hop].reshape(run), run, start, whole) for start in starts
        )


def istft(
    z: A, n_fft: int, hop_length: int | None = None, win_length: int | None = None, window: A | None = None,
    center: bool = True, normalized: bool = False, onesided: bool | None = None, length: int | None = None,
) -> A:  # fmt: skip
    """torch.istft with a real result, for any DLPack array: (..., bins, frames) to (..., samples).

    It gives the same bits on every run. It is quickest where each frame's bins are neighbours, as they are from `stft`.
    """
    sizes: Shape = frame_sizes(n_fft, hop_length, win_length)
    if sizes[1] > sizes[2]:
        raise ValueError(f"hop_length={sizes[1]} leaves gaps between frames: it must be at most win_length, {sizes[2]}")
    if (samples := integer(length)) is not None:
        if samples < 0:
            raise ValueError(f"length cannot be negative, as {samples} is")
        sizes += (samples,)
    text = f"{'center' if center else ''}{' normalized' if normalized else ''}"
    text += "" if onesided is None else " onesided" if onesided else " twosided"
    frames = transposed(z)
    result: A = perform_job(("istft", text, sizes), [frames] if window is None else [frames, window], [])[0]
    return result
