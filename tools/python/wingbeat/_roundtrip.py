"""Fields through a transform, the caller's function and the opposite transform, as one plan."""

from __future__ import annotations

import numbers
import sys
from collections.abc import Callable, Sequence
from typing import Any, Literal, Unpack, get_args

from wingbeat import _constants as c
from wingbeat import _residues
from wingbeat._dispatch import described, is_for_xla, is_torch_compiling, perform_job
from wingbeat._expression import COMPLEX, REAL, TRUTH, Residue, Value, trace, whole_number
from wingbeat._problem import Cosines, FieldOptions, options_text
from wingbeat._spectral import Norm, checked_norm
from wingbeat._step import integers
from wingbeat._trip import is_complex

Via = Literal["fft", "rfft", Cosines, "hadamard", "ntt"]
_VIAS = get_args(Via)


def _for_compiler(args: Sequence[Any], field: Any, is_modular: bool) -> Sequence[Any]:
    """Numbers become arrays, since XLA and torch.compile would compile their program again for each value."""
    if is_for_xla(field):
        return [sys.modules["jax"].numpy.asarray(argument) for argument in args]
    if not is_torch_compiling() or not isinstance(field, (torch := sys.modules["torch"]).Tensor):
        return args
    one = field.new_ones((), dtype=torch.int64 if is_modular else torch.float64)
    return [one * each if isinstance(each, (int, float)) and len(args) <= c.MAX_ARGUMENTS else each for each in args]


def _sorted_arguments(
    args: Sequence[Any], is_modular: bool
) -> tuple[list[tuple[str, str, int]], list[Any], list[float]]:
    """The source of each argument, the arrays among them, and the parts of the numbers."""
    sources: list[tuple[str, str, int]] = []
    arrays: list[Any] = []
    parts: list[float] = []
    for argument in args:
        if not isinstance(argument, (int, float, numbers.Complex)):
            array, dtype = described(argument)
            sources.append(
                ("array", COMPLEX if "complex" in dtype else TRUTH if "bool" in dtype else REAL, len(arrays))
            )
            arrays.append(array)
        elif is_modular:  # The parts travel as doubles, which hold half of a word exactly.
            sources.append(("number", REAL, len(parts)))
            parts += [float(half) for half in divmod(whole_number(argument), 2**32)]
        elif isinstance(argument, (int, float, numbers.Real)):
            sources.append(("number", REAL, len(parts)))
            parts.append(float(argument))
        else:
            sources.append(("number", COMPLEX, len(parts)))
            parts += [float(argument.real), float(argument.imag)]
    if max(len(arrays), len(parts)) > c.MAX_ARGUMENTS:
        raise ValueError(
            f"args may hold {c.MAX_ARGUMENTS} arrays and as many real numbers, and has {len(arrays)} and {len(parts)}"
        )
    return sources, arrays, parts


def roundtrip(
    function: Callable[..., Any], *fields: Any, s: int | Sequence[int], via: Via = "fft", inverse: bool = False,
    args: Sequence[Any] = (), norm: Norm = None, **field: Unpack[FieldOptions],
) -> Any:  # fmt: skip
    """Transforms the fields, applies `function` at each point, and transforms what it returns the opposite way.

    The last `len(s)` axes are transformed at the sizes `s`, and the others broadcast. With `inverse` the fields are
    spectra, and the function sees the signal. Fields that are smaller than their side hold its first samples or its
    lowest modes, and so do the results.

    `function` takes one value for each field, and then one for each of `args`: numbers, or arrays that broadcast
    against the middle side. It returns a value or a tuple of them, and so does this call. It is traced into code, so it
    may use Python's operators, abs, .conj(), .real, .imag and wingbeat.math, but not branch on a value.

    With via="ntt" the values are residues of the `field` or `modulus`, which meet only integers.
    """
    sizes = integers(s, "s")
    if via not in _VIAS:
        raise ValueError(f"via must be one of {', '.join(_VIAS)}, not {via!r}")
    if not sizes or min(sizes) < 1:
        raise ValueError(f"s must have the size of each transformed axis, 1 or more, not {s!r}")
    if not isinstance(args, (tuple, list)):
        raise TypeError(f"args must be a tuple, as in args=(x,), not a {type(args).__name__}")
    _check_count(len(fields), "roundtrip is given")
    is_modular = via == "ntt"
    if field and not is_modular:
        raise TypeError(f"unexpected keyword argument {next(iter(field))!r} with via={via!r}")
    middle = COMPLEX if is_complex(via, not inverse) else REAL
    sources, arrays, parts = _sorted_arguments(_for_compiler(args, fields[0], is_modular), is_modular)
    sources = [*[("field", middle, place) for place in range(len(fields))], *sources]
    program, is_sequence = trace(function, sources, middle, Residue if is_modular else Value)
    _check_count(program.rpartition(";")[2].count(" ") - 1, "the function returns")
    kind, text = "roundtrip", f"{via} {'inverse' if inverse else 'forward'} {checked_norm(norm)} {program}"
    if is_modular:
        kind, text = "residue-trip", f"{options_text(dict(_residues.field_options(field)))}|{text}"
    results = perform_job((kind, text, sizes), [*fields, *arrays], parts)
    return tuple(results) if is_sequence else results[0]


def _check_count(fields: int, subject: str) -> None:
    if not 1 <= fields <= c.MAX_FIELDS:
        raise ValueError(f"{subject} {fields} fields, and a round trip has 1 to {c.MAX_FIELDS} on each side")
