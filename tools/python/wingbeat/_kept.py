"""The plans that the functions keep, within a count and a number of bytes, and making room when memory runs out."""

from __future__ import annotations

import sys
import threading
import weakref
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar

from wingbeat import _constants as c
from wingbeat import _native
from wingbeat._planning import default_start, native_options

R = TypeVar("R")

# However large their tables, so that a transform and its inverse do not keep pushing each other out.
_ALWAYS_KEPT = 2


@dataclass(frozen=True)
class PlanCacheInfo:
    hits: int
    misses: int
    limit: int
    size: int
    retired: int  # Plans that have been dropped, but are kept for unfinished work or a CUDA graph.
    byte_limit: int = 0
    bytes: int = 0  # Of the kept plans' tables.


@dataclass(slots=True, weakref_slot=True)
class Entry:
    launch: Callable[..., Any]
    last_use: int


class KeptPlans:
    """Launches by key, of which the least recently used goes first. A launch owns its plans."""

    def __init__(self) -> None:
        self.limit, self.byte_limit = 256, 2 << 30
        self.entries: dict[Hashable, Entry] = {}
        self._table_bytes: weakref.WeakKeyDictionary[object, int] = weakref.WeakKeyDictionary()
        self.clock = 0  # Counts the uses of entries. For speed, whoever uses one advances it and notes the time.
        self._misses = 0
        self._lock = threading.RLock()

    def use(self, build: Callable[..., Callable[..., Any]], arguments: tuple[Hashable, ...]) -> Entry:
        """The entry whose launch `build` makes of these arguments, in the current context and environment."""
        key = (arguments, _native.surroundings())
        entry = self.entries.get(key) or self._add(key, build(*arguments))
        self.clock = entry.last_use = self.clock + 1
        return entry

    def _add(self, key: Hashable, launch: Callable[..., Any]) -> Entry:
        with self._lock:
            self._misses += 1
            self.entries[key] = entry = Entry(launch, self.clock + 1)
            self._trim()
        return entry

    def make_plan(self, problem: _native.Problem, device: str) -> _native.Plan:
        """It counts against the limit in bytes for as long as a launch holds it."""
        plan = _native.Plan(problem, native_options(device=device, start=default_start()), device)
        with self._lock:
            self._table_bytes[plan] = plan.integer(c.PLAN_TABLE_BYTES)
            self._trim()
        return plan

    def count_tables(self, preview: _native.Preview) -> None:
        """The same for a plan that is kept elsewhere, as JAX's are, for as long as a launch holds its preview."""
        with self._lock:
            self._table_bytes[preview] = preview.integer(c.PLAN_TABLE_BYTES)
            self._trim()

    def _trim(self) -> None:
        while len(self.entries) > self.limit or (
            self.entries and len(self._table_bytes) > _ALWAYS_KEPT and self._bytes() > self.byte_limit
        ):
            del self.entries[min(self.entries.items(), key=lambda item: item[1].last_use)[0]]

    def _bytes(self) -> int:
        return sum(self._table_bytes.values())

    def drop_all(self) -> None:
        with self._lock:
            self.entries.clear()

    def reset(self) -> None:
        self.drop_all()
        self.clock = self._misses = 0

    def info(self) -> PlanCacheInfo:
        retired = _native.sweep(False)
        with self._lock:
            hits, size = self.clock - self._misses, len(self.entries)
            return PlanCacheInfo(hits, self._misses, self.limit, size, retired, self.byte_limit, self._bytes())


KEPT = KeptPlans()


def plan_cache_info() -> PlanCacheInfo:
    return KEPT.info()


def set_plan_limit(limit: int | None = None, *, byte_limit: int | None = None) -> None:
    """Empties the cache of plans, and from now on keeps this many, with this many bytes of tables in all.

    A limit that is not given stays as it is. The least recently used plan goes first.
    """
    for value, unit in ((limit, "plans"), (byte_limit, "bytes")):
        if value is not None and (not isinstance(value, int) or value < 0):
            raise ValueError(f"the limit must be a number of {unit}, 0 or more, not {value!r}")
    KEPT.limit = KEPT.limit if limit is None else limit
    KEPT.byte_limit = KEPT.byte_limit if byte_limit is None else byte_limit
    clear_plans()


def clear_plans() -> None:
    """Drops the plans that the functions keep. The disk cache stays."""
    KEPT.reset()
    _native.sweep(False)


def finish_compiling() -> None:
    """Returns once every live plan has its exact kernels. Call it before timing."""
    _native.finish_compiling()


def is_out_of_memory(error: Exception) -> bool:
    """PyTorch's error, unlike CuPy's and Wingbeat's, is no MemoryError."""
    return isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError"


def make_room() -> None:
    """Frees the idle plans, and the idle blocks of the array libraries' pools, which tables cannot use."""
    KEPT.drop_all()
    _native.sweep(True)
    # Freeing blocks would break a capture.
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch and torch.cuda.is_initialized() and not torch.cuda.is_current_stream_capturing():
        torch.cuda.empty_cache()
    if cupy and cupy.is_available() and not cupy.cuda.get_current_stream().is_capturing():
        cupy.get_default_memory_pool().free_all_blocks()


def with_room(action: Callable[..., R], *arguments: Any) -> R:
    """Tries again if memory runs out. The action must allocate before it overwrites any of the caller's arrays."""
    try:
        return action(*arguments)
    except Exception as error:
        if not is_out_of_memory(error):
            raise
    # Only here has the error let go of the first attempt's arrays and plans.
    make_room()
    return action(*arguments)
