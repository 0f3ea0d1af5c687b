"""Pruned transforms and round trips as NumPy and SciPy do them: by padding, whole transforms and cropping."""

import numpy as np
import scipy.fft
import scipy.linalg

COSINES = [f"{name}{kind}" for name in ("dct", "dst") for kind in (1, 2, 3, 4)]


def spectrum_shape(via, sizes):
    return (*sizes[:-1], sizes[-1] // 2 + 1) if via == "rfft" else tuple(sizes)


def whole(via, x, sizes, inverse, norm):
    """Along the last axes."""
    axes = range(-len(sizes), 0)
    if via == "hadamard":
        for axis, size in zip(axes, sizes):
            divisor = size**0.5 if norm == "ortho" else size if inverse != (norm == "forward") else 1
            x = np.moveaxis(np.moveaxis(x, axis, -1) @ scipy.linalg.hadamard(size), -1, axis) / divisor
        return x
    function = getattr(scipy.fft, f"{'i' if inverse else ''}{via.rstrip('1234')}n")
    return function(x, s=sizes, axes=axes, norm=norm, **({"type": int(via[-1])} if via in COSINES else {}))


def places(via, sizes, extents, is_spectrum, centered=False):
    """Indexes the part of a whole side that one of these extents holds."""
    lines = []
    for axis, (size, kept) in enumerate(zip(sizes, extents)):
        has_negatives = is_spectrum and (via == "fft" or (via == "rfft" and axis + 1 < len(sizes)))
        lowest = np.arange(kept) - kept // 2
        lines.append(
            lowest % size if centered else np.fft.ifftshift(lowest) % size if has_negatives else np.arange(kept)
        )
    return (..., *np.ix_(*lines))


def pruned(via, x, sizes, extents, inverse, norm=None, centered=False):
    """The transform of what `x` holds of its side, cropped to these extents."""
    rank = len(sizes)
    padded = np.zeros(x.shape[:-rank] + (spectrum_shape(via, sizes) if inverse else tuple(sizes)), x.dtype)
    padded[places(via, sizes, x.shape[-rank:], inverse, centered)] = x
    return whole(via, padded, sizes, inverse, norm)[places(via, sizes, extents, not inverse, centered)]


def round_trip(function, *fields, s, via="fft", inverse=False, args=(), norm=None):
    middle = s if inverse else spectrum_shape(via, s)
    values = [pruned(via, field.astype(np.result_type(field, float)), s, middle, inverse, norm) for field in fields]
    shape = np.broadcast_shapes(*[np.shape(each) for each in (*values, *args)])
    returned = function(*values, *args)
    results = [
        pruned(
            via, np.broadcast_to(each, shape).astype(values[0].dtype), s, fields[0].shape[-len(s) :], not inverse, norm
        )
        for each in (returned if isinstance(returned, tuple) else [returned])
    ]
    return tuple(results) if isinstance(returned, tuple) else results[0]


def assert_near(actual, expected, dtype, roundings=12, scale=0):
    """To within so many roundings of the expected values' size, or of `scale` if that is larger."""
    assert (actual.shape, actual.dtype) == (expected.shape, np.dtype(dtype))
    size = max(np.linalg.norm(expected), scale)
    assert np.linalg.norm(actual - expected) <= roundings * np.finfo(dtype).eps * size


def draw_sizes(dice, via):
    """Mostly short, with some that need Rader's or Bluestein's algorithm, and some that need several stages."""
    rank = dice.integers(1, 4)
    pools = [range(2, 20), (1, 24, 36, 37, 45, 64, 67), (96, 100, 127, 134, 256, 600)][: 4 - rank]
    if via == "hadamard":
        return tuple(int(2 ** dice.integers(0, 9 - 2 * rank + 1)) for _ in range(rank))
    return tuple(
        max(int(dice.choice(pools[dice.integers(len(pools))])), 2 if via == "dct1" else 1) for _ in range(rank)
    )


def draw_extents(dice, shape):
    return tuple(int(dice.integers(1, most + 1)) if dice.random() < 0.7 else most for most in shape)


def scattered(dice, shape, dtype):
    """A view with its axes in any order, and perhaps gaps, and its strides in elements. With no dice it is packed."""
    order = dice.permutation(len(shape)) if dice else np.arange(len(shape))
    room = np.zeros([shape[axis] + (dice.integers(0, 2) if dice else 0) for axis in order], dtype)
    view = room.transpose(np.argsort(order))[tuple(map(slice, shape))]
    return view, [stride // view.itemsize for stride in view.strides]
