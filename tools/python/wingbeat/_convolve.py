"""Convolution as one plan."""

from __future__ import annotations

import sys
from typing import Any, TypeVar, Unpack, get_args

from wingbeat import _residues
from wingbeat._butterflies import word_or_float
from wingbeat._calls import adopt
from wingbeat._dispatch import goes_through_xla, transform
from wingbeat._layout import COMPLEX_OF, DTYPES, REAL_OF, WORDS, Shape, broadcast_shape, check_dtype
from wingbeat._operators import OPERATORS
from wingbeat._problem import FieldOptions, Mode, Via, options_text
from wingbeat._spectral import common_real
from wingbeat._step import Job, Promotion, Step, integer

A = TypeVar("A")

_VIAS = get_args(Via)


def _common_dtype(first: str, second: str, via: str, promotion: Promotion) -> str:
    facts = OPERATORS[via]
    if not facts.signal_is_complex and (first in REAL_OF or second in REAL_OF):
        raise TypeError(f"via={via!r} takes real arrays: use via='fft' for complex ones")
    words = [word_or_float(dtype) for dtype in (first, second)]
    if words[0] in WORDS and words[1] in WORDS and facts.takes("uint32"):
        has_sign = any(dtype.startswith("int") for dtype in (first, second))
        if has_sign and ("uint32" in words or "64" in first + second):
            return "int64"
        return words[1] if DTYPES[second].size > DTYPES[first].size else words[0]
    real = common_real((first, second), promotion)
    return COMPLEX_OF.get(real, "complex64") if facts.signal_is_complex else facts.widened(real)


def _kept(mode: str, length: int, taps: int) -> int:
    return length + taps - 1 if mode == "full" else abs(length - taps) + 1 if mode == "valid" else length


def _convolution(
    shape: Shape, dtype: str, promotion: Promotion, filters: Shape, filter_dtype: Any, arguments: tuple[Any, ...]
) -> Job:
    mode, via, rank, correlates, modulus_axis, options = arguments
    if mode not in ("cyclic", "full", "same", "valid", "causal"):
        raise ValueError(f'mode must be "cyclic", "full", "same", "valid" or "causal", not {mode!r}')
    filter_dtype = check_dtype(str(filter_dtype).rpartition(".")[2])
    via = via or ("ntt" if options else "fft" if dtype in REAL_OF or filter_dtype in REAL_OF else "rfft")
    if via not in _VIAS:
        raise ValueError(f"via must be one of {', '.join(_VIAS)}, not {via!r}")
    moduli = _residues.moduli_of(options) if via == "ntt" else ()
    bits = _residues.bits_of(moduli)
    has_limbs = via == "ntt" and _residues.needs_limbs(shape, dtype, bits)
    first = -rank - has_limbs
    if rank < 1 or -first > min(len(shape), len(filters)):
        raise ValueError(f"ndim must be at least 1, and both the input and the filter need that many axes, not {rank}")
    if (batch := broadcast_shape([shape[:first], filters[:first]])) is None:
        raise ValueError(f"filters of the shape {filters} do not broadcast over the batch of an input of {shape}")
    shape = batch + shape[first:]
    axes = tuple(range(first, first + rank))
    lengths = tuple([_kept(mode, shape[axis], filters[axis]) for axis in axes])
    if via == "ntt":
        _residues.needs_limbs(filters, filter_dtype, bits)
        common, signs = _residues.words_for([dtype, filter_dtype], bits, promotion)
        along = _residues.axis_of_moduli(shape, axes, has_limbs, len(moduli), modulus_axis)
    elif modulus_axis is not None:
        raise ValueError(f"modulus_axis= does not apply to via={via!r}, which has no moduli")
    else:
        common, signs, along = _common_dtype(dtype, filter_dtype, via, promotion), (), 0
    step = Step(via, axes, lengths, options=options_text(dict(options + signs)), has_limbs=has_limbs)
    return Job(step._replace(mode=mode, correlates=correlates, modulus_axis=along), common, shape)


def _described(filters: Any, x: Any) -> tuple[Any, Shape, Any]:
    """The filters, their shape and their dtype. Of arrays that may be traced, only attributes are read."""
    tensor = getattr(sys.modules.get("torch"), "Tensor", ())
    if isinstance(filters, tensor) and isinstance(x, tensor):
        return filters, tuple(filters.shape), filters.dtype
    if goes_through_xla(x.__class__):
        if not goes_through_xla(filters.__class__):
            raise TypeError(f"the filter must be a JAX array like the input, not {type(filters).__name__}")
        return filters, tuple(filters.shape), filters.dtype
    library, given = adopt(filters)
    if (wanted := adopt(x)[0]) is not library:
        raise TypeError(f"the filter must be a {wanted.name} array like the input, not {type(filters).__name__}")
    layout = library.layout(library.signature(given))
    return given, layout.shape, layout.dtype


def convolve(
    x: A,
    filter: A,
    mode: Mode = "cyclic",
    *,
    via: Via | None = None,
    ndim: int = 1,
    correlate: bool = False,
    modulus_axis: int | None = None,
    out: A | None = None,
    **field: Unpack[FieldOptions],
) -> A:
    """Convolves the last `ndim` axes. The other axes of the two arrays broadcast, so one input can meet many filters.

    "full", "same" and "valid" are the modes of scipy.signal.convolve, and "causal" keeps as many of the first results
    as the input has. By default `via` is "ntt" if a field or modulus is given, and else "rfft" or "fft" to suit the
    arrays. "hadamard", "subset-zeta" and "superset-zeta" give the XOR, OR and AND convolutions. Several moduli take
    turns along the batch axis `modulus_axis`. To transform a filter only once, use Plan.prepare_filter.
    """
    options, rank, modulus_axis = _residues.field_options(field), integer(ndim) or 0, integer(modulus_axis)
    if options and _residues.holds_objects(x):
        x = _residues.as_words(x, options, x, tuple(range(-rank, 0)), modulus_axis)
    if options and _residues.holds_objects(filter):
        filter = _residues.as_words(filter, options, x, tuple(range(-rank, 0)), modulus_axis)
    given, shape, dtype = _described(filter, x)
    arguments = (mode, via, rank, bool(correlate), modulus_axis, options)
    result: A = transform((_convolution, shape, dtype, arguments), x, out, given)
    return result
