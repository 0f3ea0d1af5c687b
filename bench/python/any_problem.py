"""Any problem text as calls on tensors: through its plan, through the function that spells it, and through cuFFT."""

import ctypes
import math
import shlex
from collections.abc import Callable
from typing import Any

import torch
import wingbeat
from wingbeat import ArraySpec, Problem

Call = Callable[[], Any]

LAYOUT = {"batch", "istride", "ostride", "idist", "odist"}
FIELD = {"field", "modulus", "root", "negacyclic", "coset"}
EXTENSION = {"inverse", "extend", "interpolate", "iorder", "oorder"}
# The options that each operator's function takes as keywords of the same name.
KEYWORDS = {
    "fft": {"inverse", "norm", "centered"},
    "rfft": {"inverse", "norm"},
    "dht": {"inverse", "norm"},
    "dct": {"inverse", "norm"},
    "dst": {"inverse", "norm"},
    "hadamard": {"inverse", "norm", "base", "transposed", "block", "quantize", "group"},
    "zeta": {"inverse"},
    "ntt": FIELD | EXTENSION,
    "circle": {"field"} | EXTENSION,
}


def options_of(problem: Problem) -> dict[str, Any]:
    parts = (word.partition("=") for word in shlex.split(str(problem))[3:])
    return {name: int(value) if value.isdigit() else value or True for name, _, value in parts}


def span_of(spec: ArraySpec) -> int:
    return 1 + sum((length - 1) * abs(stride) for length, stride in zip(spec.shape, spec.strides, strict=True))


def bytes_of(spec: ArraySpec) -> int:
    return int(math.prod(spec.shape) * getattr(torch, spec.dtype).itemsize)


def zeros(spec: ArraySpec, device: str, spare: int = 0) -> Any:
    """Zeros, which stay finite however often they are transformed in place. A tensor has no negative strides."""
    flat = torch.zeros((span_of(spec) + spare) * getattr(torch, spec.dtype).itemsize, dtype=torch.uint8, device=device)
    flat = flat.view(getattr(torch, spec.dtype))
    return flat if spare or min(spec.strides) < 0 else flat.as_strided(spec.shape, spec.strides)


class Subject:
    """A problem, with its plan and its arrays."""

    def __init__(self, problem: Problem, device: str) -> None:
        self.problem, self.options, self.device = problem, options_of(problem), device
        self.plan = wingbeat.Plan(problem)
        source, target = self.plan.input, self.plan.output
        if source is None or target is None:
            raise ValueError(f"'{problem}' lacks an input or an output")
        fields = int(str(self.options.get("fields", 1)).split(",")[0])
        self.moved_bytes = fields * bytes_of(source) + bytes_of(target)
        # The last row's spectrum is two reals longer, each of up to two limbs.
        spare = 4 if "inplace" in self.options and problem.operator == "rfft" else 0
        self.inputs = [zeros(source, device, spare) for _ in range(fields)]
        self.output = None if "inplace" in self.options else zeros(target, device)
        self.source = source

    def plan_call(self) -> Call:
        extras: dict[str, Any] = {}
        if self.problem.operator == "convolve":
            extras["filter"] = self.plan.prepare_filter(self.filters())
        if self.plan.scales:
            extras["scales"] = zeros(self.plan.scales, self.device)
        if "instrument" in self.options:
            extras["statistics"] = torch.zeros(32, dtype=torch.int64, device=self.device)
        given = self.inputs if len(self.inputs) > 1 else self.inputs[0]
        return lambda: self.plan(given, self.output, **extras)

    def filters(self) -> Any:
        shape = self.options.get("filter", "x".join(map(str, self.problem.shape)))
        # A filter has the elements of the transform that via= names. An empty batch of that compiles nothing.
        via = self.options["via"]
        spec = wingbeat.Plan(f"{via} 2 {self.problem.type} batch=0" + " modulus=3" * (via == "ntt")).input
        assert spec is not None
        element = spec.shape[2:]
        dtype = spec.dtype.removeprefix("u") if "fsigned" in self.options else spec.dtype
        sizes = (self.options.get("filters", 1), *map(int, str(shape).split("x")), *element)
        return torch.zeros(sizes, dtype=getattr(torch, dtype), device=self.device)

    def function_call(self, module: Any = wingbeat) -> Call | None:
        """None if no function spells the problem. `module` may be torch.fft, for what cuFFT does."""
        operator, shape, x = self.problem.operator, self.problem.shape, self.inputs[0]
        family = "zeta" if operator.endswith("zeta") else operator.rstrip("1234")
        keywords = {name: value for name, value in self.options.items() if name not in LAYOUT | {"inplace"}}
        is_plain_view = x.dim() == len(self.problem.batch) + len(shape) and self.source.strides == x.stride()
        is_spelt = family in KEYWORDS and keywords.keys() <= KEYWORDS[family] and keywords.get("norm") != "none"
        if not (is_spelt and is_plain_view and len(self.problem.moduli) <= 1):
            return None
        keywords["dim"] = tuple(range(-len(shape), 0)) if family != "circle" else -1
        if family in ("fft", "rfft", "dht", "dct", "dst"):
            keywords["s"] = shape
            family = "i" * keywords.pop("inverse", False) + family + "n"
        if operator[-1].isdigit():
            keywords["type"] = int(operator[-1])
        if family == "zeta":
            keywords["kind"] = operator.removesuffix("-zeta")
        function = getattr(module, family)
        return lambda: function(x, **keywords)

    def suits_cufft(self) -> bool:
        problem = self.problem
        is_fourier = problem.operator in ("fft", "rfft") and problem.type in ("f32", "f64") and len(problem.shape) <= 3
        return is_fourier and self.options.keys() <= {"batch", "inverse", "inplace", "norm"}


class CufftCall:
    """A subject that suits cuFFT, through a library with its ABI, on the current stream."""

    def __init__(self, library: ctypes.CDLL, subject: Subject) -> None:
        problem, is_inverse = subject.problem, "inverse" in subject.options
        kinds = {"f32": (0x29, 0x2A, 0x2C), "f64": (0x69, 0x6A, 0x6C)}[problem.type]  # C2C, R2C and C2R.
        kind = kinds[0 if problem.operator == "fft" else 1 + is_inverse]
        lengths = (ctypes.c_int * len(problem.shape))(*problem.shape)
        self.library, self.handle = library, ctypes.c_int()
        layout = (None, 1, 0) * 2
        self.ask("cufftPlanMany", ctypes.byref(self.handle), len(lengths), lengths, *layout, kind, math.prod(problem.batch))
        arrays = (subject.inputs[0], subject.inputs[0] if subject.output is None else subject.output)
        self.arguments = (*(ctypes.c_void_p(array.data_ptr()) for array in arrays), 1 if is_inverse else -1)

    def ask(self, name: str, *arguments: Any) -> None:
        if status := getattr(self.library, name)(*arguments):
            raise RuntimeError(f"{name} gave cufftResult {status}")

    def __call__(self) -> None:
        self.ask("cufftSetStream", self.handle, ctypes.c_void_p(torch.cuda.current_stream().cuda_stream))
        self.ask("cufftXtExec", self.handle, *self.arguments)

    def __del__(self) -> None:
        self.library.cufftDestroy(self.handle)
