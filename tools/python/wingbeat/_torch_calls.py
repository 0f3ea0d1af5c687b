"""The functions on PyTorch's tensors, outside torch.compile.

Entering autograd from Python costs the host several times what it costs PyTorch's own operators. To make up for that,
each call leaves a shortcut, by which native/shortcuts.cpp sends the next one like it straight to its launch.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import torch
from torch.autograd import forward_ad

from wingbeat import _calls, _native
from wingbeat._kept import KEPT, Entry, is_out_of_memory, with_room
from wingbeat._step import Request
from wingbeat._torch import PLAIN_TYPES, TORCH, dispatch_modes, is_only_data, is_untraced, matcher
from wingbeat._whole_job import JobCall, run_job


class _Shortcut(NamedTuple):
    request: Request
    matches: Callable[..., bool]
    surroundings: bytes
    entry: weakref.ref[Entry]
    recorded: Callable[[Any], Any] | None  # The launch inside autograd, if the tensor needs that.


# By the request and the count of elements, which is quicker to get than the shape. Each goes when its entry does.
_shortcuts: dict[Hashable, tuple[_Shortcut, ...]] = {}


def can_leave_shortcut(x: Any) -> bool:
    # A parameter's shortcut can record it, which needs a later PyTorch than a call under no_grad does.
    is_paused = x.requires_grad and not torch.is_grad_enabled()
    return is_untraced(x) and not is_paused and torch._C._has_storage(x) and TORCH.holds_its_values(x)


def _without_shortcut(request: Request, x: Any, out: Any, filters: Any) -> Any:
    if out is None and filters is None and can_leave_shortcut(x):
        return with_room(_leaving_shortcut, request, x)
    if is_only_data(x, filters) and torch._C._has_storage(x):
        return _calls.run(TORCH, request, TORCH.adopt(x), out, filters)
    from wingbeat._torch_operator import record

    return record(request, x, out, filters)


def _leaving_shortcut(request: Request, x: Any) -> Any:
    entry, recorded = _calls.entry_for(TORCH, request, TORCH.signature(x), None), None
    if x.requires_grad:
        from wingbeat._torch_operator import recorder

        recorded = recorder(request, x, weakref.ref(entry.launch), _SHORTCUTS)
    y = recorded(x) if recorded else entry.launch(x, None, None)
    leave_shortcut(request, (x,), entry, recorded)
    return y


def leave_shortcut(request: Request, tensors: tuple[Any, ...], entry: Entry, recorded: Any = None) -> None:
    key, kept = (request, tensors[0].numel()), weakref.ref(entry, lambda _: _forget_dropped(key))
    others = [each for each in _shortcuts.get(key, ()) if each.entry() is not entry or not each.matches(*tensors)]
    _shortcuts[key] = (*others, _Shortcut(request, matcher(*tensors), _native.surroundings(), kept, recorded))


def _forget_dropped(key: Hashable) -> None:
    if live := tuple([shortcut for shortcut in _shortcuts.pop(key, ()) if shortcut.entry()]):
        _shortcuts[key] = live


def shortcuts_before(otherwise: Callable[[Request, Any, Any, Any], Any]) -> _native.Shortcuts:
    return _native.Shortcuts(
        _shortcuts, KEPT, torch.Tensor.numel, dispatch_modes, forward_ad, torch.is_grad_enabled, is_out_of_memory,
        otherwise,
    )  # fmt: skip


_SHORTCUTS = shortcuts_before(_without_shortcut)
_with_shortcuts = _SHORTCUTS.as_transform()


def perform_job(call: JobCall, arrays: Sequence[Any], numbers: Sequence[float]) -> list[Any]:
    if all(is_only_data(array, None) and torch._C._has_storage(array) for array in arrays):
        return run_job(TORCH, call, [TORCH.adopt(array) for array in arrays], numbers)
    from wingbeat._torch_jobs import record_job

    return record_job(call, arrays, numbers)


def transform_for(kind: type) -> Callable[[Request, Any, Any, Any], Any]:
    return _with_shortcuts if kind in PLAIN_TYPES else _without_shortcut
