"""Tuning and warming."""

from __future__ import annotations

import os
import pathlib
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from wingbeat import _native
from wingbeat._kept import clear_plans, with_room
from wingbeat._planning import default_device, native_options
from wingbeat._problem import Problem, as_problem


@dataclass(frozen=True)
class Trial:
    mapping: str
    is_chosen: bool
    seconds: float
    predicted_seconds: float
    state: str  # "ok", "failed" or "wrong".
    message: str


def tune(
    problem: Problem | str, *, seconds: float | None = None, device: str | None = None, jobs: int | None = None
) -> list[Trial]:
    """Measures mappings on scratch data, and stores the best for later plans. The default mapping comes first."""
    options = native_options(device=device or default_device(), seconds=seconds, jobs=jobs)
    trials = [Trial(*row) for row in with_room(_native.tune, as_problem(problem)._native, options)]
    clear_plans()
    return trials


def warm(
    problems: Problem | str | Iterable[Problem | str] | os.PathLike[str],
    *,
    arch: str | Sequence[str] | None = None,
    device: str | None = None,
    jobs: int | None = None,
    shared: bool = False,
) -> None:
    """Compiles a problem, several, or those of a manifest file into the disk cache. `arch` needs no GPU."""
    if arch is None:
        device = device or default_device()
    elif not isinstance(arch, str):
        arch = ",".join(arch)
    options = native_options(device=device, architecture=arch, jobs=jobs, shared=shared)
    if isinstance(problems, str) and (
        os.path.isfile(problems) or len(problems.split()) == 1
    ):  # No problem is one word.
        problems = pathlib.Path(problems)
    if isinstance(problems, Problem | str):
        _native.warm(as_problem(problems)._native, options)
    elif isinstance(problems, os.PathLike):
        _native.warm_manifest(os.fspath(problems), options)
    else:
        parsed = [as_problem(problem) for problem in problems]
        for problem in parsed:
            if problem._file_options:
                _native.warm(problem._native, options)
        # A manifest's lines compile side by side.
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".txt") as manifest:
            manifest.writelines(f"{problem}\n" for problem in parsed if not problem._file_options)
            manifest.flush()
            _native.warm_manifest(manifest.name, options)
