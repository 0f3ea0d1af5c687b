"""How arrays of integers stand for residues: their words, their signs, and the axis along which moduli vary."""

from __future__ import annotations

import functools
import math
import numbers
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from wingbeat._errors import BadRequestError
from wingbeat._layout import DTYPES, WORDS, Shape
from wingbeat._problem import FieldOptions, Problem, options_text
from wingbeat._step import LIMBS, SIGN_FLAGS, Promotion, integer, integers, negative_axes

Options = tuple[tuple[str, Any], ...]

_FIELD_OPTIONS = tuple(FieldOptions.__annotations__)
_NEEDS_LIMBS = "residues over 64 bits need a last axis of four 64-bit integers, the low limb first"


def field_options(given: Mapping[str, Any]) -> Options:
    """FieldOptions as a part of a request."""
    for name in given:
        if name not in _FIELD_OPTIONS:
            raise TypeError(f"unexpected keyword argument {name!r}")
    return tuple(
        [(name, _option(name, value)) for name, value in given.items() if value is not None and value is not False]
    )


def _option(name: str, value: Any) -> Any:
    if isinstance(value, str):
        return value
    if name in ("modulus", "root"):
        return integers(value, name)
    return bool(value) if name == "negacyclic" else integer(value)


@functools.lru_cache(maxsize=256)
def _parsed_moduli(field: str) -> tuple[int, ...]:
    # Every preset has a transform of 256 points, and every prime one of 1.
    length = 256 if "field=" in field else 1
    try:
        return Problem(f"ntt {length} u64 batch=0 {field}").moduli
    except BadRequestError:
        return Problem(f"ntt {length} u256 batch=0 {field}").moduli


def moduli_named(field: str) -> tuple[int, ...]:
    """The library's answer, which torch.compile is told to take for a constant. It cannot be told that of a cache."""
    return _parsed_moduli(field)


def moduli_of(options: Options) -> tuple[int, ...]:
    return moduli_named(options_text({name: value for name, value in options if name in ("field", "modulus")}))


def bits_of(moduli: Sequence[int]) -> int:
    return max(moduli, default=0).bit_length()


def needs_limbs(shape: Shape, dtype: str, bits: int) -> bool:
    """Checks an array of residues, and tells whether its field is wider than a word."""
    if not dtype.startswith(("int", "uint", "bool")):
        raise TypeError(f"residues must be integers, not {dtype}")
    if bits > 64 and (DTYPES[dtype].size != 8 or shape[-1:] != (LIMBS,)):
        raise TypeError(_NEEDS_LIMBS)
    return bits > 64


def has_sign(dtype: str, bits: int, promotion: Promotion) -> bool:
    """Whether a word with its top bit set is a negative value, for moduli of this many bits."""
    is_raw = bits > 64 or (promotion.keeps_bits and dtype in WORDS and bits == 8 * DTYPES[dtype].size)
    return dtype.startswith("int") and not is_raw


def can_hold(dtype: str, bits: int, promotion: Promotion) -> bool:
    """Whether a word that is wide enough can also be given every residue."""
    return dtype.startswith("uint") or promotion.keeps_bits or bits < 8 * DTYPES[dtype].size


def words_for(dtypes: Sequence[str], bits: int, promotion: Promotion) -> tuple[str, Options]:
    """The result's dtype, and the flags that give their signs to the input and any filter, whose dtypes these are."""
    signed = "int64" if bits > 32 or 8 in [DTYPES[dtype].size for dtype in dtypes] else "int32"
    stays_signed = dtypes[0] not in ("uint32", "uint64") and can_hold(signed, bits, promotion)
    flags = tuple([(flag, has_sign(dtype, bits, promotion)) for flag, dtype in zip(SIGN_FLAGS, dtypes)])
    return signed if stays_signed else f"u{signed}", flags


def axis_of_moduli(shape: Shape, axes: Shape, has_limbs: bool, count: int, given: int | None) -> int:
    """The batch axis along which `count` moduli take turns, as a negative number. It is 0 if they need none."""
    batch = [axis for axis in range(-len(shape), -has_limbs) if axis not in axes]
    if given is not None:
        axis = negative_axes([given], len(shape) - has_limbs)[0] - has_limbs
        if axis not in batch or shape[axis] % count:
            raise ValueError(f"modulus_axis={given} must be a batch axis with a multiple of {count} rows, in {shape}")
        return axis if count > 1 else 0
    batch = [axis for axis in batch if shape[axis] != 1] if count > 1 else []
    if len(batch) > 1 and 0 not in shape:
        fits = [axis for axis in batch if shape[axis] == count] or [axis for axis in batch if shape[axis] % count == 0]
        if fits != batch[-1:]:
            raise ValueError(
                f"an array of the shape {shape} has several batch axes: "
                f"say along which the {count} moduli vary, with modulus_axis="
            )
    return batch[-1] if batch else 0


def holds_objects(x: Any) -> bool:
    return isinstance(x, (list, tuple)) or (isinstance(x, np.ndarray) and x.dtype.hasobject)


def as_words(x: Any, options: Options, signal: Any, axes: Shape, modulus_axis: int | None) -> Any:
    """Python's integers, of any size, as 64-bit words with the same residues. `signal` is the call's input."""
    if (guess := np.asarray(x)).dtype.kind not in "fO":  # NumPy takes 2^63 beside a smaller integer for floats.
        return guess
    values = np.array(x, dtype=object)
    if not all(isinstance(value, numbers.Integral) for value in values.flat):
        return guess
    exact = [int(value) for value in values.flat]
    for dtype in (np.int64, np.uint64):
        if np.iinfo(dtype).min <= min(exact, default=0) and max(exact, default=0) <= np.iinfo(dtype).max:
            return np.array(exact, dtype).reshape(values.shape)
    moduli, shape = moduli_of(options), np.shape(signal)
    if bits_of(moduli) > 64:
        raise TypeError(_NEEDS_LIMBS)
    axis = axis_of_moduli(shape, negative_axes(axes, len(shape)), False, len(moduli), modulus_axis)
    turns = (shape[axis], *[1] * (-1 - axis)) if axis else ()
    by_row = np.resize(np.array(moduli, object), math.prod(turns)).reshape(turns)
    return (np.array(exact, object).reshape(values.shape) % by_row).astype(np.uint64)
