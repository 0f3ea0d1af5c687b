"""Arrays that have only DLPack or the CUDA Array Interface, and wingbeat.Array."""

import copy
import ctypes
import pickle

import numpy as np
import pytest
import scipy.fft
import wingbeat
from support import BUSY_CYCLES, assert_close, needs_gpu, noise

needs_numpy_2 = pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.1.0", reason="needs NumPy 2.1")


class Bare:
    """Speaks DLPack and nothing else."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


class Interface:
    """Has the CUDA Array Interface and nothing else."""

    def __init__(self, array, **changes):
        self.array, self.__cuda_array_interface__ = array, array.__cuda_array_interface__ | changes


def address_in(capsule, name):
    get = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    return get(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, name)


def check_functions(wrap, take):
    """Both with arrays that are read where they lie, and with ones that must be converted first."""
    values = noise((3, 4, 6), "complex64")
    result = wingbeat.fft(wrap(values, lambda x: x.swapaxes(0, 2)))
    assert isinstance(result, wingbeat.Array)
    assert_close(take(result), scipy.fft.fft(values.swapaxes(0, 2)))
    assert_close(take(wingbeat.ifft(result)), values.swapaxes(0, 2))
    assert_close(take(wingbeat.hfft(wrap(values, lambda x: x[:, ::2]), n=15)), scipy.fft.hfft(values[:, ::2], n=15))
    x, h = np.arange(24).reshape(2, 3, 4), np.array([[[1, -1]], [[2, 3]]], "int8")
    options = {"modulus": (17, 97), "modulus_axis": 0}
    assert take(wingbeat.convolve(wrap(x), wrap(h), **options)).tolist() == wingbeat.convolve(x, h, **options).tolist()
    assert wingbeat.Problem("fft 4 f64", window=wrap(x[0, 1])) == wingbeat.Problem("fft 4 f64", window=x[0, 1])


def test_any_dlpack_array(mutable):
    taker = __import__(type(x := mutable(np.ones(2))).__module__.partition(".")[0])
    check_functions(lambda values, view=lambda x: x: Bare(view(mutable(values))), taker.from_dlpack)
    with pytest.raises(TypeError, match="immutable"):
        wingbeat.hadamard(Bare(x), out=Bare(x))


def test_lanes_are_refused():
    class Pairs(Bare):
        def __init__(self):
            self.__dlpack_device__ = lambda: (1, 0)

        def __dlpack__(self, **options):
            capsule = np.ones(8, "float32")[:4].__dlpack__()
            lanes_offset = 22
            ctypes.c_uint16.from_address(address_in(capsule, b"dltensor") + lanes_offset).value = 2
            return capsule

    for function in (wingbeat.hadamard, wingbeat.Plan("hadamard 4 f32")):
        with pytest.raises(TypeError, match="float32x2"):
            function(Pairs())


@needs_numpy_2
def test_numpy_copies_a_result_only_when_it_must():
    result = wingbeat.hadamard(Bare(np.ones(2)))
    view = np.asarray(result, copy=False)
    assert np.shares_memory(view, np.asarray(result)) and np.shares_memory(view, np.from_dlpack(result))
    assert view.flags.writeable
    for other in (np.array(result), np.asarray(result, "float32"), np.from_dlpack(result, copy=True)):
        assert other.tolist() == [2, 0] and not np.shares_memory(other, view)
    with pytest.raises(ValueError, match="copy"):
        np.asarray(result, "float32", copy=False)


def test_a_copy_of_a_result_has_memory_of_its_own():
    result = wingbeat.hadamard(Bare(np.ones(2)))
    for duplicate in (copy.deepcopy(result), pickle.loads(pickle.dumps(result))):
        values = np.from_dlpack(duplicate)
        assert values.tolist() == [2, 0] and not np.shares_memory(values, np.from_dlpack(result))


def test_a_result_has_the_version_of_dlpack_that_is_asked_for():
    result = wingbeat.hadamard(Bare(np.ones(2)))
    for max_version in (None, (0, 8)):
        assert address_in(result.__dlpack__(max_version=max_version), b"dltensor")
    for copies, flags in ((None, 0), (True, 2)):
        capsule = result.__dlpack__(max_version=(1, 0), copy=copies)
        words = (ctypes.c_uint32 * 8).from_address(address_in(capsule, b"dltensor_versioned"))
        assert (words[0], words[6]) == (1, flags)


@needs_gpu
@needs_numpy_2
def test_a_result_on_a_gpu_goes_to_the_host_when_asked(cupy):
    result = wingbeat.hadamard(Bare(cupy.ones(2)))
    assert np.from_dlpack(result, device="cpu").tolist() == [2, 0]
    with pytest.raises(BufferError):
        np.from_dlpack(result, device="cpu", copy=False)


def test_the_cuda_array_interface(cupy):
    check_functions(lambda values, view=lambda x: x: Interface(view(cupy.array(values))), cupy.asarray)
    assert wingbeat.rfft(Interface(cupy.ones((0, 6)))).shape == (0, 4)
    x = cupy.array(noise((6, 34), "complex64"))[::-1, ::-2]
    with scipy.fft.set_backend(wingbeat.scipy_backend, only=True):
        assert_close(cupy.asarray(scipy.fft.fft(Interface(x))), cupy.fft.fft(x))
    with pytest.raises(TypeError, match="masked"):
        wingbeat.fft(Interface(x, mask=Interface(x.real > 0)))


def test_the_cuda_array_interface_as_out(cupy):
    values = noise((4, 6), "complex128")
    x, wide = cupy.array(values), cupy.full((4, 8), 7, "complex128")
    given = Interface(x)
    assert wingbeat.fft(given, out=given) is given
    assert_close(x, scipy.fft.fft(values))
    wingbeat.ihfft(Interface(x.real), out=Interface(wide[:, ::2]))
    assert_close(wide[:, ::2], scipy.fft.ihfft(x.real.get()))
    assert (wide[:, 1::2] == 7).all()
    with pytest.raises(TypeError, match="immutable"):
        wingbeat.fft(given, out=Interface(x, data=(x.data.ptr, True)))


def test_the_stream_in_a_cuda_array_interface_is_waited_for(cupy, torch):
    x, side = torch.zeros(4, device="cuda"), torch.cuda.Stream()
    wingbeat.hadamard(Interface(x.fill_(0)))
    with torch.cuda.stream(side):
        torch.cuda._sleep(BUSY_CYCLES)
        x.fill_(1)
    assert cupy.asarray(wingbeat.hadamard(Interface(x, stream=side.cuda_stream))).tolist() == [4, 0, 0, 0]


@needs_gpu
def test_numba():
    cuda = pytest.importorskip("numba.cuda", reason="Numba is not installed")
    values = noise((4, 6), "complex128")
    x = cuda.to_device(values)
    assert_close(cuda.as_cuda_array(wingbeat.fft(x, n=8)).copy_to_host(), scipy.fft.fft(values, n=8))
    assert wingbeat.Plan("fft 6 f64 batch=4 inplace")(x) is x
    assert_close(x.copy_to_host(), scipy.fft.fft(values))
