"""Seeded random problem text, over every operator, type and option. Some draws are not valid problems."""

import math
import random
from collections.abc import Iterator, Sequence
from pathlib import Path

COSINES = [f"{kind}{number}" for kind in ("dct", "dst") for number in (1, 2, 3, 4)]
ZETAS = ["subset-zeta", "superset-zeta"]
FAMILIES = [["fft"], ["fft"], ["rfft"], [*COSINES, "dht"], ["hadamard"], [*ZETAS, "structured"], ["ntt"],
            ["ntt", "circle"], ["rfft", "roundtrip", "roundtrip", "overlap-add"]]  # fmt: skip
VIAS = ["fft", "fft", "rfft", "rfft", "ntt", "ntt", "hadamard", *ZETAS]
MODES = [f"mode={mode}" for mode in ("full", "same", "valid", "causal")]
FLOATS = ["f32"] * 8 + ["f64"] * 3 + ["f16", "f16", "bf16", "bf16", "f32x2", "f64x2"]
RESIDUES = {"ntt": ["u32", "u64"] * 3 + ["u256"], "circle": ["u32"] * 3 + ["u64"]}
RANKS = {"circle": 1, "overlap-add": 2}
FIELDS = {
    "u32": ["field=babybear", "field=koalabear", "modulus=7340033", "modulus=469762049", "modulus=3221225473",
            "modulus=469762049,998244353", "field=ml-kem", "field=ml-dsa"],
    "u64": ["field=goldilocks", "field=babybear", "modulus=1125899865948161", "modulus=576460756061519873",
            "modulus=4179340454199820289", "modulus=0xffffee001,0xffffc4001"],
    "u256": ["field=bn254", "field=bls12-381"],
}  # fmt: skip
LOAD_CODE = "value + value"
BETWEEN_CODE = "value * value"
STORE_CODE = "at.index % 2 ? value : value + value"


def joined(numbers: Sequence[int], separator: str = "x") -> str:
    return separator.join(map(str, numbers))


def npy_of(values: bytes) -> bytes:
    header = str({"descr": "|u1", "fortran_order": False, "shape": (len(values),)}).ljust(117) + "\n"
    return b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header.encode() + values


class Draw(random.Random):
    """The files that its problems name are written to `folder`."""

    folder: Path

    def maybe(self, chance: float, *choices: str) -> list[str]:
        return [self.choice(choices)] if self.random() < chance else []

    def length(self, operator: str, bits: float) -> int:
        """About 2^bits."""
        power, kind = 1 << max(1, round(bits)), self.random()
        if operator == "hadamard" and kind < 0.4:
            base = self.choice([12, 20, 28, 52, 172])
            return base * max(1, power >> base.bit_length())
        if operator == "ntt" and kind < 0.25:
            return self.choice([3, 5, 7, 15, 17, 127]) * max(1, power >> 4)
        if operator in ("hadamard", "ntt", "circle", "structured", *ZETAS) or kind < 0.4:
            return power
        if kind < 0.7:
            return self.randint(power // 2 + 1, power + 1)
        length = 1
        while 2 * length <= power:
            length *= self.choice([2, 2, 2, 3, 3, 5, 5, 7, 11, 13])
        return length

    def layout(self, shape: list[int], output: list[int], batch: int) -> list[str]:
        kind = self.random()
        if kind < 0.7:
            return [f"batch={batch}" if kind > 0.1 else f"batch=3x{batch}", *self.maybe(0.25, "inplace")]
        options = [f"batch={batch}"]
        for side, lengths in self.choice([[("i", shape)], [("o", output)], [("i", shape), ("o", output)]]):
            step, gap = (batch, 0) if kind < 0.85 else (self.choice([1, 1, 2, -1]), self.choice([0, 1, 8]))
            spans = [step * math.prod(n + gap for n in lengths[axis:]) for axis in range(len(lengths) + 1)]
            options += [f"{side}stride={joined(spans[1:], ',')}", f"{side}dist={1 if kind < 0.85 else abs(spans[0])}"]
        return options

    def arithmetic(self, scalar: str) -> list[str]:
        if scalar.startswith("u"):
            return []
        compute = self.maybe(0.2, "f16", "f16", "f64", "f32x2", "f64x2", "e5m10", "e8m7 widths=launch")
        accuracy = self.maybe(0.4, "accuracy=low", "accuracy=high") if "x2" in scalar + str(compute) else []
        return [f"compute={each}" for each in compute] + accuracy + self.maybe(0.05, "instrument")

    def steps(self, length: int) -> list[str]:
        if self.random() < 0.7:
            return []
        window, load, store = (self.folder / name for name in (f"window-{length}.npy", "load.cu", "store.cu"))
        has_window = length <= 1 << 16 and self.random() < 0.3
        if has_window:
            window.write_bytes(npy_of(bytes(1 + index % 3 for index in range(length))))
        load.write_text(LOAD_CODE)
        store.write_text(STORE_CODE)
        return (
            [f'window="{window}"'] * has_window
            + self.maybe(0.5, f'load="{load}"', "itype=i16", "itype=u8", "itype=f16")
            + self.maybe(0.7, f'store="{store}"', "magnitude", "power", "otype=bf16", "otype=i32", "quantize=i8",
                         "quantize=f8e4m3 group=32")
        )  # fmt: skip

    def pruning(self, shape: list[int]) -> list[str]:
        samples, modes = (joined([self.randint(1, max(1, length // 2)) for length in shape]) for _ in range(2))
        return self.maybe(0.15, f"samples={samples}") + self.maybe(0.15, f"modes={modes}", f"bins={modes}")

    def round_trip_options(self) -> list[str]:
        fields, code = self.choice([1, 1, 2, 3]), self.folder / "between.cu"
        code.write_text(BETWEEN_CODE)
        return [f"via={self.choice(['fft', 'rfft', 'rfft', 'dct2'])}", f"fields={fields},1", f'between="{code}"']

    def transform_options(self, operator: str, shape: list[int]) -> list[str]:
        if operator == "overlap-add":
            return [f"hop={max(1, shape[-1] // self.choice([2, 4]))}"]
        options = self.maybe(0.35, "inverse") + self.maybe(0.08, "pad")
        if operator in ("ntt", "circle"):
            options += self.maybe(0.3, "iorder=reversed") + self.maybe(0.4, "oorder=reversed", "oorder=natural")
            options += self.maybe(0.35, "extend=2", "extend=4", "interpolate extend=2")
            return options + self.maybe(0.1, "norm=none")
        if operator in ("fft", "rfft", "dht", "roundtrip", *COSINES):
            options += self.pruning(shape)
        if operator == "roundtrip":
            options += self.round_trip_options()
        if operator == "rfft":
            options += self.maybe(0.1, "conjugate")
        if operator in ("hadamard", "structured"):
            options += self.maybe(0.3, "round=stage")
        if operator == "structured":
            return [*options, "matrices=" + self.choice(["1,0,-1,2", "0.6,0.8,-0.8,0.6"])]
        if operator == "hadamard":
            options += self.maybe(0.4, "block=4", "block=128", "base=4", "base=12") + self.maybe(0.4, "transposed")
        if operator == "fft":
            options += self.maybe(0.15, "centered")
        return options if operator in ZETAS else options + self.maybe(0.4, "norm=ortho", "norm=forward", "norm=none")

    def convolution_options(self, via: str, shape: list[int]) -> list[str]:
        options = [f"via={via}", *self.maybe(0.3, "correlate"), *self.maybe(0.3, "filters=2", "filters=6")]
        if via in ("fft", "rfft", "ntt") and self.random() < 0.6:
            taps = [self.randint(1, min(length, self.choice([9, 300, length]))) for length in shape]
            options += [f"filter={joined(taps)}", *self.maybe(0.8, *MODES)]
            options += self.maybe(0.15, "segment=" + joined([2 << each.bit_length() for each in taps]))
        return options + self.maybe(0.15 * (via == "ntt"), "fsigned")

    def problem(self) -> str:
        convolves = self.random() < 0.25
        operator = self.choice(VIAS if convolves else self.choice(FAMILIES))
        words = ["u32", "u64"] * 3 * (operator in ("hadamard", *ZETAS))
        scalar = self.choice(RESIDUES.get(operator, FLOATS + words))
        rank = RANKS.get(operator) or self.choice([1, 1, 1, 2, 2, 3])
        bits = self.uniform(rank, self.choice([12, 18, 24]))
        shape = [self.length(operator, bits / rank * self.uniform(0.8, 1.2)) for _ in range(rank)]
        options = self.maybe(0.15, "scale=3")
        if operator == "ntt":
            options += [self.choice(FIELDS[scalar]), *self.maybe(0.1, "isigned")]
            options += self.maybe(0.5, "negacyclic", "negacyclic root=smallest", "coset=7")
            shape = [256] if any("ml-" in option for option in options) else shape
        if operator == "circle":
            options.append(self.choice(["field=m31", "field=m31-plonky3"]))
        options += (self.convolution_options if convolves else self.transform_options)(operator, shape)
        sides = [shape, [*shape[:-1], shape[-1] // 2 + 1] if operator == "rfft" and not convolves else shape]
        source, target = sides[::-1] if "inverse" in options else sides
        is_large = self.random() < 0.5
        batch = max(1, (1 << self.randint(22, 26)) // math.prod(shape)) if is_large else self.choice([1, 2, 6, 100])
        options += self.layout(source, target, batch) + self.arithmetic(scalar) + self.steps(source[-1])
        return " ".join(["convolve" if convolves else operator, joined(shape), scalar, *options])


def random_problems(seed: int, folder: Path) -> Iterator[str]:
    draw = Draw(seed)
    draw.folder = folder
    while True:
        yield draw.problem()
