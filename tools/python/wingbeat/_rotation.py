"""A Hadamard transform as quantised models use it: with a checkpoint's base and signs, and codes for its result.

No library tells of every write to an array, so each call reads them. The kernel reads signs that lie beside the input.
The host reads the rest, which become constants of the plan that their bytes select.
"""

from __future__ import annotations

import base64
import functools
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from wingbeat import _native
from wingbeat._calls import adopt, is_from, run
from wingbeat._dispatch import goes_through_xla, transform
from wingbeat._errors import BadRequestError
from wingbeat._kept import KEPT
from wingbeat._launch import Launch, is_staged, launch_of
from wingbeat._layout import HOST, REAL_OF, WORDS, Layout, Shape, check_dtype
from wingbeat._library import NUMPY, Library, layout_of
from wingbeat._planning import device_for
from wingbeat._problem import Problem, constant_values
from wingbeat._step import Job, Promotion, Request, is_expressible, text_of

T = TypeVar("T")
# The transform's own request, whether it is an inverse, whether it has signs, quantize=, group=, and problem text for
# a base that has been read. A named tuple would take too long to make.
Rotation = tuple[Request, bool, bool, str, int | None, str]

CODES = {"i8": "int8", "f8e4m3": "float8_e4m3fn", "f8e5m2": "float8_e5m2"}
# As load and store code names them.
_SIGN_TYPES = {
    "int8": "int8_t",
    "int16": "int16_t",
    "int32": "int32_t",
    "int64": "int64_t",
    "float8_e4m3fn": "Float8E4M3",
    "float8_e5m2": "Float8E5M2",
    "float16": "Half",
    "bfloat16": "BFloat",
    "float32": "float",
    "float64": "double",
}
_SIGN_ALIGNMENT = 16  # Lets the compiler fetch neighbouring signs in one access.
_LARGEST_ORDER = 1024


def _negative_entries(values: Any, role: str) -> Any:
    if values.dtype.kind not in "iuf" or not (np.abs(values) == 1).all():
        raise BadRequestError(f"{role} must hold only +1 and -1: pass its signs, and scale with norm= or scale=")
    return values < 0


def _base_text(values: Any) -> str:
    negative = _negative_entries(values, "base")
    if negative.ndim != 2 or negative.shape[0] != negative.shape[1] or not 2 <= len(negative) <= _LARGEST_ORDER:
        raise BadRequestError(f"base must be a square matrix of order 2 to {_LARGEST_ORDER}, not {negative.shape}")
    digits = base64.b32hexencode(np.packbits(negative).tobytes()).decode()
    return f" base={len(negative)}:{digits[: -(-negative.size // 5)]}"


def _sign_bytes(values: Any) -> bytes:
    _check_vector(values.shape)
    return bytes(np.where(_negative_entries(values, "signs"), -1, 1).astype(np.int8))


class _Contents:
    """A copy of an array, as a key. All of it is compared, but hashing all of it would take many times as long."""

    def __init__(self, values: Any) -> None:
        self.parts = values.tobytes(), values.dtype, values.shape

    def __hash__(self) -> int:
        return hash(self.parts[0][-512:])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Contents) and self.parts == other.parts


@functools.lru_cache(maxsize=256)
def _encoded(encode: Callable[[Any], Any], contents: _Contents) -> Any:
    data, dtype, shape = contents.parts
    return encode(np.frombuffer(data, dtype).reshape(shape))


def _constant(array: Any, role: str, encode: Callable[[Any], T]) -> T:
    values = constant_values(array, role)
    # The bytes of Python's objects are only addresses.
    constant: T = encode(values) if values.dtype.hasobject else _encoded(encode, _Contents(values))
    return constant


def _is_capturing(library: Library, gpu: int) -> bool:
    return bool(gpu != HOST and (stream := library.stream_finder(gpu)()) and _native.capture_number(stream, gpu))


def with_base(rotation: Rotation, x: Any, base: Any) -> Rotation:
    if is_from("jax.core", "Tracer", base.__class__):
        raise TypeError("base= must be concrete: close over it, and do not pass it through jit")
    if not isinstance(base, (np.ndarray, list, tuple)) and not goes_through_xla(base.__class__):
        home, adopted = adopt(base)
        gpu = layout_of(home, adopted).gpu
        if _is_capturing(home, gpu) or (not goes_through_xla(x.__class__) and _is_capturing(adopt(x)[0], gpu)):
            raise RuntimeError("a graph cannot read base= from a GPU: move it to the host first, with .cpu() or .get()")
    return *rotation[:5], _constant(base, "base", _base_text)


def scales_shape(shape: Shape, group: int) -> Shape:
    return (*shape[:-1], (shape[-1] + group - 1) // group if group else 1)


def _check_vector(shape: Shape) -> None:
    if len(shape) != 1:
        raise BadRequestError(f"signs must be a vector with an entry for each column, not {shape}")


def checked_job(
    rotation: Rotation, shape: Shape, dtype: str, promotion: Promotion, signs: tuple[Shape, str] | None
) -> Job:
    """The transform's own job, with the base. `signs` is their shape and dtype."""
    plain, inverse, has_signs, quantize, group, base = rotation
    job: Job = plain[0](shape, check_dtype(dtype), promotion, *plain[1:])
    if quantize and quantize not in CODES:
        raise ValueError(f"quantize must be one of {', '.join(CODES)}, not {quantize!r}")
    if group is not None and (not quantize or group < 1):
        raise ValueError("group= needs quantize=, and a count of 1 or more")
    if (has_signs or quantize) and job.step.axes != (-1,):
        raise ValueError("signs= and quantize= are for the last axis alone: pass a transposed view")
    if quantize and (job.dtype in REAL_OF or "float" not in job.dtype):
        raise TypeError(f"quantize= needs real floats, not {job.dtype}")
    if quantize and has_signs and inverse:
        raise ValueError("an inverse applies signs= last, so it cannot take quantize= too")
    if signs is not None:
        _check_vector(signs[0])
        if signs[0][0] != job.shape[-1]:
            raise ValueError(f"signs has {signs[0][0]} entries, and the last axis {job.shape[-1]}")
        if signs[1] not in _SIGN_TYPES:
            raise TypeError(f"signs must be real floats or signed integers, not {signs[1]}")
    return job._replace(step=job.step._replace(options=job.step.options + base)) if base else job


def _sign_code(signs: str, data: str) -> str:
    kind = _SIGN_TYPES[signs]
    sign = f"static_cast<const {kind}*>(__builtin_assume_aligned(at.pointer<const {kind}>(0), {_SIGN_ALIGNMENT}))"
    sign += "[at.index]"
    if "float" in signs:
        # A negative float would saturate to 0 in an unsigned word.
        sign = f"convert<{'int' if data in WORDS else 'real'}>({sign})"
    return f"value * static_cast<real>({sign})"


def _check_codes(library: Library, quantize: str, gpu: int) -> None:
    try:
        library.allocator(Layout.packed((0,), CODES[quantize], gpu))()
    except (TypeError, ValueError) as error:
        remedy = "import ml_dtypes first" if library is NUMPY else "pass a PyTorch tensor"
        raise TypeError(f'{library.name} has no {CODES[quantize]}: {remedy}, or use quantize="i8"') from error


def _launch(
    rotation: Rotation, signs: Layout | None, window: bytes | None, library: Library, job: Job, given: Layout
) -> Launch:
    _, inverse, _, quantize, group, _ = rotation
    if quantize:
        _check_codes(library, quantize, given.gpu)
    device, shape = device_for(given.gpu), given.shape
    target = Layout.packed(shape, CODES.get(quantize, job.dtype), given.gpu)
    takes_strides = not is_staged(library, given.gpu, device) and is_expressible(job.step, given, target)
    is_ready = given.dtype == job.dtype and (given.is_packed or takes_strides)
    source = given if is_ready else Layout.packed(shape, job.dtype, given.gpu)
    steps: dict[str, Any] = {"quantize": quantize or None, "group": group}
    argument_bytes = 0
    if window:
        steps["window"] = np.frombuffer(window, np.int8)
    elif signs:
        steps["store_code" if inverse else "load_code"] = _sign_code(signs.dtype, job.dtype)
        argument_bytes = len(Layout.packed(signs.shape, signs.dtype, signs.gpu).span)
    problem = Problem(text_of(job.step, source, target, (), in_place=False), **steps)
    scales = Layout.packed(scales_shape(shape, group or 0), "float32", given.gpu) if quantize else None
    launch = launch_of(library, KEPT.make_plan(problem._native, device), source, target, scales, argument_bytes)
    if is_ready and not signs:
        return launch
    address, is_on_host, has_gaps = library.address, given.gpu == HOST, signs and not signs.is_packed

    def perform(x: Any, argument: Any, out: Any) -> Any:
        if not is_ready:
            x = library.keep(library.pack(library.conform(x, shape, given.dtype, job)))
        if argument_bytes and is_on_host:
            _constant(argument, "signs", _sign_bytes)  # Only here can they be checked without waiting for a GPU.
        if argument_bytes and (has_gaps or address(argument) % _SIGN_ALIGNMENT):
            argument = library.keep(library.pack(library.copy(argument)))
        result = launch(x, argument, None)
        return result if out is None else library.assign(out, result)

    return perform


def _job(
    shape: Shape, dtype: str, promotion: Promotion, rotation: Rotation, signs: Layout | None, window: bytes | None
) -> Job:
    job = checked_job(rotation, shape, dtype, promotion, (signs.shape, signs.dtype) if signs else None)
    if not signs and not rotation[3]:
        return job
    return job._replace(own_launch=functools.partial(_launch, rotation, signs, window))


def request_and_argument(rotation: Rotation, library: Library, x: Any, signs: Any) -> tuple[Request, Any]:
    """The argument is the array that the kernel reads its signs from, or None."""
    if signs is None:
        return (_job, rotation, None, None), None
    home, argument = adopt(signs)
    layout, gpu = layout_of(home, argument), layout_of(library, x).gpu
    if home is library and layout.gpu == gpu:
        return (_job, rotation, layout, None), argument
    if layout.gpu != HOST:
        raise ValueError(f"signs must be on the host, or be a {library.name} array on the input's device")
    vector = _constant(signs, "signs", _sign_bytes)
    layout = Layout((len(vector),), (1,), "int8", gpu)
    if not rotation[1]:
        return (_job, rotation, layout, vector), None
    # A window comes before the transform, so an inverse needs a copy.
    if _is_capturing(library, gpu):
        raise RuntimeError(f"in a graph, an inverse needs signs= as a {library.name} array on the input's device")
    return (_job, rotation, layout, None), library.from_numpy(np.frombuffer(vector, np.int8), gpu)


def _rotate_in_jax(rotation: Rotation, x: Any, out: Any, signs: Any) -> Any:
    """XLA fuses the signs into whatever is beside them."""
    _, inverse, _, quantize, _, _ = rotation
    if quantize:
        raise TypeError("quantize= takes no JAX arrays: quantise the result with jax.numpy")
    request = (_job, rotation, None, None)
    if signs is None:
        return transform(request, x, out)
    if not goes_through_xla(signs.__class__):
        signs = np.frombuffer(_constant(signs, "signs", _sign_bytes), np.int8)
    job = checked_job(rotation, x.shape, str(x.dtype), NUMPY.promotion, (signs.shape, str(signs.dtype)))
    signs = signs.astype(job.dtype)
    return transform(request, x, out) * signs if inverse else transform(request, x.astype(job.dtype) * signs, out)


def rotate(rotation: Rotation, x: Any, out: Any, base: Any, signs: Any) -> Any:
    """Tensors must be only data."""
    if base is not None:
        rotation = with_base(rotation, x, base)
    if goes_through_xla(x.__class__):
        return _rotate_in_jax(rotation, x, out, signs)
    library, x = adopt(x)
    request, argument = request_and_argument(rotation, library, x, signs)
    return run(library, request, x, out, argument)
