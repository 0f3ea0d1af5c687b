"""Runs the wingbeat command on files that NumPy wrote, and holds the results to numpy.fft."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

SKIPPED = 77

try:
    import numpy as np
    from numpy.typing import NDArray
except ImportError:
    print("NumPy is missing")
    sys.exit(SKIPPED)

COMMAND = sys.argv.pop(1)
TOLERANCE = {"f16": 2e-3, "bf16": 2e-2, "f32": 1e-6, "f64": 2e-15}


def choose_device() -> str:
    probe = subprocess.run([COMMAND, "explain", "fft 1 f32", "--device", "cuda"], capture_output=True, check=False)
    return os.environ.get("WINGBEAT_TEST_DEVICE") or ("cuda" if probe.returncode == 0 else "emulator")


DEVICE = choose_device()


def run(problem: str, array: NDArray[Any], *options: str, version: tuple[int, int] | None = None) -> NDArray[Any]:
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "in.npy"), Path(folder, "out.npy")
        with source.open("wb") as file:
            np.lib.format.write_array(file, array, version)
        subprocess.run([COMMAND, "run", problem, *options, source, target, "--device", DEVICE], check=True)
        result: NDArray[Any] = np.load(target)
        return result


def real(*shape: int) -> NDArray[Any]:
    return np.random.default_rng(1).uniform(-1, 1, shape)


def pairs(*shape: int) -> NDArray[Any]:
    parts = real(2, *shape)
    result: NDArray[Any] = parts[0] + 1j * parts[1]
    return result


class AgainstNumpy(unittest.TestCase):
    def agrees(self, problem: str, array: NDArray[Any], expected: NDArray[Any], *options: str) -> None:
        with self.subTest(problem=problem, dtype=array.dtype.str, options=options):
            actual = run(problem, array, *options)
            scalar = problem.split()[2]
            self.assertEqual(actual.shape, expected.shape)
            self.assertEqual(actual.dtype.kind, expected.dtype.kind)
            self.assertEqual(actual.real.dtype, np.float64 if scalar == "f64" else np.float32)
            self.assertLessEqual(np.linalg.norm(actual - expected), TOLERANCE[scalar] * np.linalg.norm(expected))

    def test_every_dtype_in_both_byte_orders_and_both_memory_orders(self) -> None:
        for index, code in enumerate("?bBhHiIqQefdgFDG"):
            kind = np.dtype(code).kind
            x = real(2, 3, 4)
            values = 100 * {"c": pairs(2, 3, 4), "u": abs(x), "b": x > 0}.get(kind, x)
            for order, fortran in (("<", index % 2 == 0), (">", index % 2 == 1)):
                array = values.astype(np.dtype(code).newbyteorder(order), order="F" if fortran else "C")
                self.agrees("fft 4 f64", array, np.fft.fft(array.astype(np.complex128)))

    def test_every_version(self) -> None:
        for version in ((1, 0), (2, 0), (3, 0)):
            np.testing.assert_allclose(run("fft 4 f64", pairs(6, 4), version=version), np.fft.fft(pairs(6, 4)))

    def test_integers_wrap_and_keep_every_bit(self) -> None:
        words = np.random.default_rng(1).integers(0, 2**64, (3, 8), dtype=np.uint64)
        subsets = np.array([[j & k == j for k in range(8)] for j in range(8)], dtype=np.uint64)
        result = run("subset-zeta 8 u64", words)
        self.assertEqual(result.dtype, np.uint64)
        np.testing.assert_array_equal(result, words @ subsets)

    def test_narrowing_rounds_as_numpy_does(self) -> None:
        values = real(4096, 1) * np.logspace(-9, 4.8, 4096)[:, None]
        np.testing.assert_array_equal(run("fft 1 f16", values), values.astype(np.float16))

    def test_a_long_transform(self) -> None:
        self.agrees("fft 2^16 f32", pairs(2**16).astype(np.complex64), np.fft.fft(pairs(2**16)))

    def test_options(self) -> None:
        x = pairs(2, 3, 5)
        self.agrees("fft 3x5 f32 inverse norm=ortho batch=2 inplace", x, np.fft.ifft2(x, norm="ortho"))
        self.agrees("fft 5 bf16 batch=2x3 pad", x, np.fft.fft(x, 8))
        self.agrees("fft 5 f16 batch=6 centered", x, np.fft.fftshift(np.fft.fft(np.fft.ifftshift(x, -1)), -1))
        self.agrees("rfft 5 f32", np.zeros((0, 5)), np.zeros((0, 3), complex))

    def test_real_transforms(self) -> None:
        x = real(3, 4, 6)
        self.agrees("rfft 4x6 f32 inplace", x, np.fft.rfft2(x))
        self.agrees("rfft 6 f64 inverse inplace", np.fft.rfft(x), x)
        mirrored = np.concatenate([x, x[..., -2:0:-1]], axis=-1)
        self.agrees("dct1 6 f64", x, np.fft.rfft(mirrored).real)

    def test_axes(self) -> None:
        x = real(2, 6, 3, 4)
        self.agrees("fft 6 f32", np.asfortranarray(x), np.fft.fft(x, axis=1), "--axes", "1")
        self.agrees("rfft 4x6 f32", x, np.fft.rfftn(x, axes=(3, 1)), "--axes", "-1,1")
        self.agrees("rfft 6 f32 inplace", x, np.fft.rfft(x, axis=1), "--axes", "1")
        self.agrees("rfft 3 f64 inverse", np.fft.rfft(x, axis=2), x, "--axes", "2")

    def test_flat_buffers(self) -> None:
        x = pairs(20)
        expected = x.copy()
        expected.reshape(4, 5)[:, :3] = np.fft.fft(x.reshape(4, 5)[:, :3], axis=0)
        self.agrees("fft 4 f64 batch=3 istride=5 idist=1 ostride=5 odist=1 inplace", x, expected)
        spread = np.zeros(7, complex)
        spread[::2] = np.fft.fft(x[3::-1])
        self.agrees("fft 4 f64 istride=-1 ostride=2", x[:4], spread)


if __name__ == "__main__":
    unittest.main()
