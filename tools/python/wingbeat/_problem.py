"""Problems: a transform as a value, from a line of text or from typed parts."""

from __future__ import annotations

import functools
import hashlib
import numbers
import os
import re
import stat
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike

from wingbeat import _constants as c
from wingbeat import _native
from wingbeat._array import can_describe, download
from wingbeat._errors import BadRequestError

File = str | os.PathLike[str]
Digests = tuple[tuple[str, str | None], ...]  # By path.
Integers = int | Sequence[int]
Order = Literal["natural", "reversed"]
Mode = Literal["cyclic", "full", "same", "valid", "causal"]
Via = Literal["fft", "rfft", "ntt", "hadamard", "subset-zeta", "superset-zeta"]
Cosines = Literal["dct1", "dct2", "dct3", "dct4", "dst1", "dst2", "dst3", "dst4"]


class FieldOptions(TypedDict, total=False):
    field: str
    modulus: Integers
    root: Integers | Literal["smallest"]
    negacyclic: bool
    coset: int


class ProblemOptions(FieldOptions, total=False):
    """The options of problem text, under the same names. The code, and a window's values, may stand for files."""

    batch: Integers
    inverse: bool
    inplace: bool
    norm: Literal["backward", "ortho", "forward", "none"]
    scale: float
    istride: Integers
    ostride: Integers
    idist: Integers
    odist: Integers
    pad: bool
    centered: bool
    samples: Integers
    modes: Integers
    bins: Integers
    conjugate: bool
    compute: str
    round: Literal["stage"]
    base: int | File
    transposed: bool
    block: int
    matrices: Sequence[float] | Sequence[Sequence[float]]
    extend: int
    interpolate: bool
    iorder: Order
    oorder: Order
    isigned: bool
    fsigned: bool
    via: Via | Cosines
    filter: Integers
    filters: int
    mode: Mode
    segment: Integers
    correlate: bool
    prepare: bool
    skip: Integers
    trim: Integers
    fields: tuple[int, int]
    between: File
    between_code: str
    hop: int
    weighted: bool
    accuracy: Literal["low", "mid", "high"]
    widths: Literal["constant", "launch"]
    instrument: bool
    window: File | ArrayLike
    load: File
    store: File
    load_code: str
    store_code: str
    itype: str
    otype: str
    magnitude: bool
    power: bool
    quantize: str
    group: int


_SHAPES = ("shape", "batch", "filter", "segment", "samples", "modes", "bins", "skip", "trim")
_FILES = ("base", "window", "load", "store", "between")
_NAMED_FILE = re.compile(rf' ({"|".join(_FILES)})="((?:[^"]|"")*)"')  # As canonical text has it.
_ATTACHMENT_NAME = re.compile(r"(load|store|between|window)-[0-9a-f]{16}\.(cu|npy)")
_PICKLE_VERSION = 1
_COARSEST_FILE_TIME_NS = 2 * 10**9


def _value_text(name: str, value: Any) -> str:
    if name in _FILES and isinstance(value, str | os.PathLike):
        return '"' + os.fspath(value).replace('"', '""') + '"'
    if isinstance(value, str):
        if len(value.split()) != 1:
            raise BadRequestError(f"{name} must be one word, not {value!r}")
        return value
    if isinstance(value, int | numbers.Integral):
        return str(int(value))
    if isinstance(value, float | numbers.Real):
        return str(float(value))
    if not isinstance(value, Iterable):
        raise TypeError(f"{name} must be text, a number or a sequence of numbers, not {type(value).__name__}")
    parts = [_value_text(name, part) for part in value]
    return ("x" if name in _SHAPES else ";" if any("," in part for part in parts) else ",").join(parts)


def options_text(options: Mapping[str, Any]) -> str:
    """None and False leave an option out."""
    return " ".join(
        name if isinstance(value, bool | np.bool_) else f"{name}={_value_text(name, value)}"
        for name, value in options.items()
        if value is not None and (not isinstance(value, bool | np.bool_) or value)
    )


def problem_text(operator: str, shape: Integers, scalar: str, options: Mapping[str, Any]) -> str:
    head = (_value_text("operator", operator), _value_text("shape", shape), _value_text("type", scalar))
    return " ".join((*head, options_text(options)))


def constant_values(array: Any, role: str) -> Any:
    """An array of any library, as one of NumPy's."""
    if getattr(array, "requires_grad", False) and sys.modules["torch"].is_grad_enabled():
        raise BadRequestError(f"{role} has no gradient, but this one needs one: detach it")
    if isinstance(array, np.ndarray) and array.dtype.kind in "biuf":
        return array
    if (torch := sys.modules.get("torch")) and torch.is_tensor(array):
        is_narrow = array.is_floating_point() and array.element_size() < 4  # NumPy lacks most of those.
        return (array.float() if is_narrow else array).numpy(force=True)
    if hasattr(array, "tolist"):
        return np.asarray(array.tolist())
    return download(array) if can_describe(array) else np.asarray(array)


def _take_attachments(options: dict[str, Any]) -> tuple[str, str, list[float], str]:
    window: list[float] = []
    if not isinstance(options.get("window"), str | os.PathLike | None):
        values = constant_values(options.pop("window"), "a window")
        if values.size == 0 or values.dtype.kind not in "biuf":
            raise BadRequestError("a window must be a file's name, or real numbers")
        window = values.astype(float).ravel().tolist()
    load, store, between = [options.pop(f"{name}_code", None) or "" for name in ("load", "store", "between")]
    return load, store, window, between


def _path_in(option: re.Match[str]) -> str:
    return option[2].replace('""', '"')


def named_files(options: str) -> list[str]:
    """In what `options_text` wrote."""
    return [_path_in(option) for option in _NAMED_FILE.finditer(f" {options}")]


def _read_digest(path: str, version: object) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


_known_digest = functools.lru_cache(maxsize=256)(_read_digest)


def file_digest(path: str) -> str | None:
    """Of the file that this name means now, if there is one. Only a file that may have changed is read."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            return None
        # A file that was written a moment ago can be written again without getting another time.
        is_settled = time.time_ns() - status.st_ctime_ns > _COARSEST_FILE_TIME_NS
        version = (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        return (_known_digest if is_settled else _read_digest)(path, version)
    except OSError:
        return None


def file_digests(options: str) -> Digests:
    """Of the files that `options_text` named."""
    return tuple([(path, file_digest(path)) for path in named_files(options)]) if options else ()


def check_unchanged(digests: Digests) -> None:
    for path, digest in digests:
        if file_digest(path) != digest:
            raise RuntimeError(f"'{path}' is not the file that the forward pass used, so the result would be wrong")


def _with_digests(text: str) -> str:
    """Canonical text, with each file's digest for its name. An attachment's name is a digest already."""

    def replaced(option: re.Match[str]) -> str:
        digest = None if _ATTACHMENT_NAME.fullmatch(path := _path_in(option)) else file_digest(path)
        return f" {option[1]}=#{digest}" if digest else option[0]

    return _NAMED_FILE.sub(replaced, text)


def _from_limbs(values: list[list[int]]) -> tuple[int, ...]:
    return tuple(sum(limb << 64 * place for place, limb in enumerate(limbs)) for limbs in values)


class Problem:
    """An immutable, checked description of a transform. These two are equal:

    Problem("fft 1080x1920 f32 batch=32 inverse")
    Problem("fft", (1080, 1920), "f32", batch=32, inverse=True)
    """

    @overload
    def __init__(self, text: str, /, **options: Unpack[ProblemOptions]) -> None: ...
    @overload
    def __init__(self, operator: str, shape: Integers, type: str, /, **options: Unpack[ProblemOptions]) -> None: ...

    def __init__(self, head: str, shape: Integers | None = None, type: str = "", /, **options: Any) -> None:
        attachments = _take_attachments(options)
        text = f"{head} {options_text(options)}" if shape is None else problem_text(head, shape, type, options)
        self._hold((text, attachments), _native.Problem(text, *attachments))

    def _hold(self, recipe: tuple[Any, ...], native: _native.Problem) -> None:
        """The recipe is the first text, the attachments, and the options of each `replace`."""
        self._recipe, self._native = recipe, native
        self._identity = _with_digests(str(self))

    @property
    def _digests(self) -> list[str]:
        return sorted(re.findall(r" \w+=#\w+", self._identity))

    def __getstate__(self) -> tuple[Any, ...]:
        return _PICKLE_VERSION, self._recipe, self._digests

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        if state[0] != _PICKLE_VERSION:
            raise BadRequestError("this Problem was pickled by a later release of Wingbeat: upgrade it")
        _, recipe, digests = state
        first = _native.Problem(recipe[0], *recipe[1])
        self._hold(recipe, functools.reduce(_native.Problem.derive, recipe[2:], first))
        if self._digests != digests:
            raise BadRequestError(f"a file of '{self}' has changed since that was pickled: put the old one back")

    def __copy__(self) -> Problem:
        return self

    def __deepcopy__(self, memo: object) -> Problem:
        return self

    def replace(self, **options: Unpack[ProblemOptions]) -> Problem:
        """This problem with more options, which replace any of the same name."""
        if removed := [name for name, value in options.items() if value is None or value is False]:
            raise BadRequestError(f"replace cannot take {removed[0]} away: make a new Problem without it")
        rest = dict(options)
        if any(_take_attachments(rest)):
            raise BadRequestError("replace cannot change code or a window's values: make a new Problem with them")
        return self._derived(options_text(rest))

    def _derived(self, text: str) -> Problem:
        derived = object.__new__(Problem)
        derived._hold((*self._recipe, text), self._native.derive(text))
        return derived

    @property
    def operator(self) -> str:
        return self._native.text(c.PROBLEM_OPERATOR)

    @property
    def type(self) -> str:
        return self._native.text(c.PROBLEM_TYPE)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._native.integers(c.PROBLEM_SHAPE))

    @property
    def batch(self) -> tuple[int, ...]:
        return tuple(self._native.integers(c.PROBLEM_BATCH))

    @property
    def moduli(self) -> tuple[int, ...]:
        return _from_limbs(self._native.moduli())

    @property
    def roots(self) -> tuple[int, ...]:
        """By modulus, then axis: the forward root of order N, or 2N if negacyclic."""
        return _from_limbs(self._native.roots())

    def __str__(self) -> str:
        """The canonical text, which leaves defaults out."""
        return self._native.text(c.PROBLEM_TEXT)

    def __repr__(self) -> str:
        return f"Problem({str(self)!r})"

    def __eq__(self, other: object) -> bool:
        return self._identity == other._identity if isinstance(other, Problem) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._identity)

    @property
    def _file_options(self) -> list[str]:
        """The options that name a file or an attachment."""
        return [option[1] for option in _NAMED_FILE.finditer(str(self))]


def as_problem(problem: Problem | str) -> Problem:
    return problem if isinstance(problem, Problem) else Problem(problem)
