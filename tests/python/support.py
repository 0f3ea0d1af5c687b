"""Arrays of each library on the test device, and comparisons."""

import os
import subprocess
import sys
import time

import numpy as np
import pytest
import wingbeat


def _choose_device():
    if name := os.environ.get("WINGBEAT_TEST_DEVICE"):
        return name
    try:
        wingbeat.Plan("fft 1 f32 batch=0", device="cuda")
    except wingbeat.UnavailableError:
        return "emulator"
    return "cuda"


os.environ["WINGBEAT_DEVICE"] = _choose_device()
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("JAX_NUM_CPU_DEVICES", "4")  # To shard over.
ON_GPU = os.environ["WINGBEAT_DEVICE"] != "emulator"
TORCH_DEVICE = "cuda" if ON_GPU else "cpu"
if not ON_GPU:
    os.environ["JAX_PLATFORMS"] = "cpu"
    os.environ.setdefault("WINGBEAT_START", "now")  # Most plans run once, so this halves the time.

BUSY_CYCLES = 10**9  # For a kernel that keeps a stream waiting.

needs_gpu = pytest.mark.skipif(not ON_GPU, reason="needs a GPU")
# A new kernel costs the emulator a quarter of a second, and torch.compile several, so CI runs only a sample.
beyond_ci = pytest.mark.skipif(
    not ON_GPU and "WINGBEAT_TEST_SEEDS" not in os.environ, reason="left to a GPU, and to the release check"
)


def framework(name):
    if name == "cupy" and not ON_GPU:
        pytest.skip("CuPy needs a GPU", allow_module_level=True)
    module = pytest.importorskip(name, reason=f"{name} is not installed", exc_type=ImportError)
    if name == "torch" and ON_GPU and not module.cuda.is_available():
        pytest.skip("this PyTorch has no CUDA", allow_module_level=True)
    return module


def converter(name):
    """A function that copies a NumPy array into one of that library's."""
    module = framework(name)
    if name == "torch":
        return lambda x: module.tensor(np.ascontiguousarray(x), device=TORCH_DEVICE)
    if name == "jax":
        module.config.update("jax_enable_x64", True)
        return module.numpy.array
    return module.array


def python(*arguments, **environment):
    return subprocess.run(
        [sys.executable, *arguments], env=os.environ | environment, capture_output=True, text=True, check=False
    )


def soon(condition):
    """Whether it comes true. The driver releases a graph's references from a thread of its own."""
    for _ in range(500):
        if condition():
            return True
        time.sleep(0.01)
    return False


def to_numpy(x):
    if hasattr(x, "resolve_conj"):
        return x.detach().resolve_conj().cpu().numpy()
    return x.get() if hasattr(x, "get") else np.asarray(x)


def noise(shape, dtype="float64", seed=0):
    real, imaginary = np.random.default_rng(seed).uniform(-1, 1, (2, *shape))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def assert_close(actual, expected):
    """The same shape and dtype, and a relative L2 error that only rounding explains."""
    actual, expected = to_numpy(actual), to_numpy(expected)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    assert np.linalg.norm(actual - expected) <= 12 * np.finfo(actual.dtype).eps * np.linalg.norm(expected)


def seeds(usual):
    """Those of a seeded property test. WINGBEAT_TEST_SEEDS asks for more."""
    return range(int(os.environ.get("WINGBEAT_TEST_SEEDS", usual)))
