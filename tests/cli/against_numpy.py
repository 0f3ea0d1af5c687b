"""Runs the wingbeat command on files that NumPy wrote, and holds the results to numpy.fft and big integers."""

from __future__ import annotations

import os
import random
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

COMMAND = str(Path(sys.argv.pop(1)).resolve())
TOLERANCE = {"f16": 5e-4, "bf16": 4e-3, "f32": 4e-7, "f64": 1e-15}  # With the input's rounding, and NumPy's.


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


GOLDILOCKS = 2**64 - 2**32 + 1
BABYBEAR = 15 * 2**27 + 1
BN254 = 0x30644E72E131A029B85045B68181585D2833E84879B9709143E1F593F0000001


def residues(count: int, bound: int) -> list[int]:
    draws = random.Random(bound)
    return [bound - 1] + [draws.randrange(bound) for _ in range(count - 1)]


def evaluate(coefficients: list[int], points: list[int], prime: int) -> list[int]:
    return [sum(c * pow(x, j, prime) for j, c in enumerate(coefficients)) % prime for x in points]


def powers(root: int, count: int, prime: int, shift: int = 1) -> list[int]:
    return [shift * pow(root, k, prime) % prime for k in range(count)]


def bit_reversed(values: list[int]) -> list[int]:
    return values if len(values) == 1 else bit_reversed(values[::2]) + bit_reversed(values[1::2])


def limbs(rows: list[list[int]]) -> NDArray[Any]:
    return np.array([[[x >> 64 * limb & 2**64 - 1 for limb in range(4)] for x in row] for row in rows], np.uint64)


class AgainstIntegers(unittest.TestCase):
    def test_goldilocks_takes_any_word(self) -> None:
        x = residues(64, 2**64)
        points = powers(pow(1753635133440165772, 2**26, GOLDILOCKS), 64, GOLDILOCKS)
        result = run("ntt 64 u64 field=goldilocks", np.array(x, ">u8"))
        self.assertEqual(result.tolist(), evaluate(x, points, GOLDILOCKS))

    def test_whole_numbers_of_any_dtype_mean_themselves(self) -> None:
        arrays = [
            np.array([-2, -1, 127, -128], np.int8),
            np.array([-(2**31), 2**31 - 1, -1, 0], ">i4"),
            np.array([2**32 - 1, 2**31, BABYBEAR, 1], np.uint32),
            np.array([-(2**63), 2**63 - 1, -1, 2**32], np.int64),
            np.array([2**64 - 1, 2**63, GOLDILOCKS, 2**32], np.uint64),
            np.array([-1e300, 1e30, -3, 2.0**64]),
        ]
        for word, prime in (("u32", BABYBEAR), ("u64", GOLDILOCKS), ("u32 isigned", BABYBEAR)):
            root = next(r for r in (pow(g, prime // 4, prime) for g in range(2, 99)) if r * r % prime == prime - 1)
            for array in arrays:
                with self.subTest(word=word, dtype=array.dtype.str):
                    result = run(f"ntt 4 {word} modulus={prime} root={root}", array)
                    self.assertEqual(result.tolist(), evaluate([int(x) for x in array], powers(root, 4, prime), prime))

    def test_a_negative_number_takes_the_prime_of_its_row(self) -> None:
        x = np.array([[-1, -(2**40)], [-5, 2**40]])
        expected = [evaluate(column, [1, -1], prime) for column, prime in zip(x.T.tolist(), (97, 17), strict=True)]
        self.assertEqual(run("ntt 2 u32 modulus=97,17", x, "--axes", "0").T.tolist(), expected)
        backwards = np.array([x[1, 0], -7, x[0, 0], x[1, 1], -7, x[0, 1]])
        result = run("ntt 2 u32 modulus=97,17 batch=2 istride=-2 idist=3", backwards)
        self.assertEqual(result.reshape(2, 2).tolist(), expected)
        for problem, array in (("batch=2 idist=1", np.array([1, -1, 1])), ("", x + 0.5)):
            with self.assertRaises(subprocess.CalledProcessError):
                run(f"ntt 2 u32 modulus=97,17 {problem}", array)

    def test_moduli_that_could_belong_to_another_axis_need_a_written_batch(self) -> None:
        x = np.full((2, 4, 2), 100)
        with self.assertRaises(subprocess.CalledProcessError):
            run("ntt 2 u32 modulus=97,193", x)
        self.assertEqual(run("ntt 2 u32 modulus=97,193 batch=2x4", x)[0, :, 0].tolist(), [6, 7, 6, 7])
        self.assertEqual(run("ntt 2 u32 modulus=97,193", x.reshape(4, 2, 2))[0, :, 0].tolist(), [6, 7])

    def test_a_filter_is_taken_by_each_prime_that_it_meets(self) -> None:
        primes, x = [5, 11, 13], np.arange(-3, 3).reshape(6, 1)
        for taps, flag in (([-1, 2**40], ""), ([1, 2**32 - 1], ""), ([-1, 2**31], "fsigned")):
            with self.subTest(taps=taps), tempfile.TemporaryDirectory() as folder:
                np.save(Path(folder, "h.npy"), np.array(taps).reshape(2, 1))
                result = run(f"convolve 1 u32 via=ntt modulus=5,11,13 {flag}", x, "--filter", f"{folder}/h.npy")
                self.assertEqual(result.tolist(), [[(r - 3) * taps[r % 2] % primes[r % 3]] for r in range(6)])

    def test_seal_rows_take_their_primes_in_turn(self) -> None:
        primes = [193, 257] * 2
        rows = [residues(16, prime - row) for row, prime in enumerate(primes)]
        result = run("ntt 16 u64 modulus=193,257 negacyclic root=smallest oorder=reversed", np.array(rows, np.int16))
        for row, prime, actual in zip(rows, primes, result.tolist(), strict=True):
            psi = next(x for x in range(prime) if pow(x, 16, prime) == prime - 1)
            self.assertEqual(actual, bit_reversed(evaluate(row, powers(psi**2, 16, prime, psi), prime)))

    def test_columns_extend_onto_a_coset(self) -> None:
        matrix = np.array(residues(24, BABYBEAR)).reshape(8, 3)
        points = bit_reversed(powers(pow(440564289, 2**23, BABYBEAR), 16, BABYBEAR, 31))
        result = run("ntt 8 u32 field=babybear extend=2 coset=31 oorder=reversed", matrix, "--axes", "0")
        self.assertEqual(result.dtype, np.uint32)
        self.assertEqual(result.T.tolist(), [evaluate(column, points, BABYBEAR) for column in matrix.T.tolist()])

    def test_ml_kem_gives_the_remainders_of_fips_203(self) -> None:
        x = residues(256, 3329)
        points = bit_reversed(powers(17**2, 128, 3329, 17))
        expected = np.array([evaluate(x[::2], points, 3329), evaluate(x[1::2], points, 3329)]).T.ravel()
        self.assertEqual(run("ntt 256 u32 field=ml-kem", np.array(x, np.uint16)).tolist(), expected.tolist())
        self.assertEqual(run("ntt 256 u32 field=ml-kem inverse", expected).tolist(), x)

    def test_u256_limbs_along_another_axis_in_fortran_order(self) -> None:
        columns = [residues(8, BN254 - column) for column in range(3)]
        points = powers(pow(5, (BN254 - 1) // 8, BN254), 8, BN254)
        expected = [[-value % BN254 for value in evaluate(column, points, BN254)] for column in columns]
        result = run("ntt 8 u256 field=bn254 scale=-1", np.asfortranarray(limbs(columns).swapaxes(0, 1)), "--axes", "0")
        self.assertEqual(result.swapaxes(0, 1).tolist(), limbs(expected).tolist())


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
            result = run("fft 4 f64", pairs(6, 4), version=version)
            np.testing.assert_allclose(result, np.fft.fft(pairs(6, 4)), rtol=0, atol=1e-15)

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
