"""Hadamard, zeta and number-theoretic transforms."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeVar, Unpack

from wingbeat._calls import transform
from wingbeat._layout import DTYPES, FLOATS, WORDS, Shape
from wingbeat._problem import FieldOptions, File, Order, options_text
from wingbeat._step import LIMBS, SWAPPED_NORM, Job, Promotion, Step, integers, negative_axes

A = TypeVar("A")
Options = tuple[tuple[str, Any], ...]

_WIDE_FIELDS = ("bn254", "bls12")
_FIELD_OPTIONS = tuple(FieldOptions.__annotations__)


def _axes_of(axis: Sequence[int], shape: Shape, has_limbs: bool = False) -> Shape:
    axes = negative_axes(axis, len(shape) - has_limbs)
    if not axes:
        raise ValueError("at least 1 axis must be transformed")
    return tuple(sorted([each - has_limbs for each in axes]))


def word_or_float(dtype: str) -> str:
    """Narrow integers widen, since their sums would wrap at once."""
    return dtype if dtype in FLOATS or dtype in WORDS else "float32" if dtype.startswith("float8") else "int32"


def _butterfly(shape: Shape, dtype: str, _: Promotion, name: str, axis: Shape, inverse: bool, *rest: Any) -> Job:
    norm, scale, options = rest
    if norm not in SWAPPED_NORM:
        raise ValueError(f'Invalid norm value {norm!r}, should be "backward", "ortho", "forward" or "none"')
    axes = _axes_of(axis, shape)
    lengths, text = tuple([shape[each] for each in axes]), options_text(dict(options))
    step = Step(name, axes, lengths, inverse, norm, text, scale=1.0 if scale is None else float(scale))
    if name != "hadamard" and dtype in ("float16", "bfloat16"):
        dtype = "float32"
    return Job(step, word_or_float(dtype), shape)


def hadamard(
    x: A,
    axis: int | Sequence[int] = -1,
    norm: Literal["backward", "ortho", "forward", "none"] | None = None,
    *,
    inverse: bool = False,
    scale: float | None = None,
    base: int | File | None = None,
    transposed: bool = False,
    block: int | None = None,
    out: A | None = None,
) -> A:
    """The Hadamard transform in Sylvester order, or H_K ⊗ H_(2^m) for a length of K·2^m. Integers wrap.

    `base` is K or a .npy file that holds H_K, and `block` makes the transform block-diagonal.
    """
    options = (("base", base), ("transposed", bool(transposed)), ("block", block))
    request = (_butterfly, "hadamard", integers(axis, "axis"), bool(inverse), norm or "backward", scale, options)
    result: A = transform(request, x, out)
    return result


def zeta(
    x: A,
    axis: int | Sequence[int] = -1,
    *,
    kind: Literal["subset", "superset"] = "subset",
    inverse: bool = False,
    out: A | None = None,
) -> A:
    """g[S] = Σ f[T] over the subsets or supersets T of S. The inverse is the Möbius transform. Integers wrap."""
    if kind not in ("subset", "superset"):
        raise ValueError(f'kind must be "subset" or "superset", not {kind!r}')
    result: A = transform((_butterfly, f"{kind}-zeta", integers(axis, "axis"), bool(inverse), "", None, ()), x, out)
    return result


def field_options(given: Mapping[str, Any]) -> Options:
    """FieldOptions as a part of a request."""
    for name in given:
        if name not in _FIELD_OPTIONS:
            raise TypeError(f"unexpected keyword argument {name!r}")
    return tuple(
        [
            (name, integers(value, name) if name in ("modulus", "root") and not isinstance(value, str) else value)
            for name, value in given.items()
            if value is not None and value is not False
        ]
    )


def needs_limbs(shape: Shape, dtype: str, options: Options) -> bool:
    """Checks an array of residues, and tells whether its field is wider than its words."""
    if dtype not in WORDS:
        raise TypeError(f"residues must be 32-bit or 64-bit integers, not {dtype}")
    given = dict(options)
    moduli = given.get("modulus")
    is_wide = (given.get("field") or "").lower().startswith(_WIDE_FIELDS) or (
        isinstance(moduli, tuple) and any(int(modulus) >= 1 << 64 for modulus in moduli)
    )
    if is_wide and (DTYPES[dtype].size != 8 or shape[-1:] != (LIMBS,)):
        raise TypeError("residues over 64 bits need a last axis of four 64-bit integers, the low limb first")
    return is_wide


def _number_theoretic(
    shape: Shape, dtype: str, _: Promotion, axis: Shape, inverse: bool, norm: str, options: Options
) -> Job:
    has_limbs = needs_limbs(shape, dtype, options)
    axes = _axes_of(axis, shape, has_limbs)
    lengths = tuple([shape[each] * (dict(options)["extend"] or 1) for each in axes])
    step = Step("ntt", axes, lengths, inverse, norm, options_text(dict(options)), has_limbs=has_limbs)
    return Job(step, dtype, shape)


def ntt(
    x: A,
    axis: int | Sequence[int] = -1,
    norm: Literal["backward", "none"] | None = None,
    *,
    inverse: bool = False,
    scale: int | None = None,
    extend: int | None = None,
    iorder: Order | None = None,
    oorder: Order | None = None,
    out: A | None = None,
    **field: Unpack[FieldOptions],
) -> A:
    """X[k] = Σ x[j]·w^(jk) mod p, for reduced residues. Give `field` or `modulus`; the rest is as in problem text.

    A field over 64 bits takes a last axis of four 64-bit limbs, which `axis` does not count.
    """
    options = (("scale", scale), ("extend", extend), ("iorder", iorder), ("oorder", oorder), *field_options(field))
    result: A = transform((_number_theoretic, integers(axis, "axis"), bool(inverse), norm or "", options), x, out)
    return result
