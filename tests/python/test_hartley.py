"""The discrete Hartley transform against NumPy's FFT."""

import numpy as np
import pytest
import wingbeat
from support import assert_close, noise

NORMS = [None, "backward", "ortho", "forward"]


def hartley(x, axes=(-1,), sizes=None, norm=None, inverse=False):
    if np.iscomplexobj(x):
        return hartley(x.real, axes, sizes, norm, inverse) + 1j * hartley(x.imag, axes, sizes, norm, inverse)
    result = x.astype("float64")
    for axis, size in zip(axes, sizes or [None] * len(axes), strict=True):
        spectrum = np.fft.ifft(result, size, axis, norm).conj() if inverse else np.fft.fft(result, size, axis, norm)
        result = spectrum.real - spectrum.imag
    return result.astype(x.dtype)


@pytest.mark.parametrize("length", [1, 2, 7, 12, 67, 256])
def test_any_length(length):
    x = noise((3, length), "float32")
    assert_close(wingbeat.dht(x), hartley(x))


@pytest.mark.parametrize("norm", NORMS)
def test_norms(norm):
    x = noise((6,))
    assert_close(wingbeat.dht(x, norm=norm), hartley(x, norm=norm))
    assert_close(wingbeat.idht(x, norm=norm), hartley(x, norm=norm, inverse=True))


def test_several_axes_are_separable(array):
    values = noise((3, 4, 5))
    x = array(values)
    y = wingbeat.dhtn(x)
    assert type(y) is type(x)
    assert_close(y, hartley(values, (0, 1, 2)))
    assert_close(wingbeat.idhtn(y), values)


def test_cropping_and_padding():
    x = noise((3, 4, 5))
    assert_close(wingbeat.dht(x, 6, 1), hartley(x, (1,), (6,)))
    assert_close(wingbeat.idhtn(x, (2, 4), (2, 0), "ortho"), hartley(x, (2, 0), (2, 4), "ortho", inverse=True))


def test_complex_and_integer_arrays():
    x = noise((6,), "complex128")
    assert_close(wingbeat.dht(x), hartley(x))
    assert_close(wingbeat.dht(np.arange(6)), hartley(np.arange(6.0)))


def test_in_place():
    x = noise((6,))
    expected = hartley(x)
    assert wingbeat.dht(x, out=x) is x
    assert_close(x, expected)


def test_bad_arguments():
    with pytest.raises(ValueError, match="number of data points"):
        wingbeat.dht(np.ones(4), 0)
    with pytest.raises(ValueError, match="Invalid norm"):
        wingbeat.idhtn(np.ones(4), norm="none")
