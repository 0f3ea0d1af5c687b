"""PyTorch's tensors, current stream and allocator, through its Python interface alone."""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import torch
from torch.autograd import forward_ad

from wingbeat import _native
from wingbeat._errors import UnavailableError
from wingbeat._layout import HOST, Layout, Shape
from wingbeat._library import NUMPY, Library
from wingbeat._step import Promotion


def require_version(major: int, minor: int, purpose: str) -> None:
    if tuple(map(int, torch.__version__.split(".")[:2])) < (major, minor):
        raise UnavailableError(
            f"{purpose} need PyTorch {major}.{minor} or later, and this is {torch.__version__}: upgrade it"
        )


require_version(2, 3, "tensors")


def _current_stream(gpu: int) -> int:
    return int(torch.cuda.current_stream(gpu).cuda_stream)


# The public way builds a Stream, which takes longer than all the rest of a call.
_raw_stream = getattr(torch._C, "_cuda_getCurrentRawStream", _current_stream)
is_in_functorch = torch._C._are_functorch_transforms_active
dispatch_modes = torch._C._len_torch_dispatch_stack
_is_jit_tracing = torch._C._is_tracing
# Modes that trace before the dispatcher are on a stack of their own.
_is_before_dispatch = functools.partial(
    torch._C._dispatch_tls_is_dispatch_key_included, torch._C.DispatchKey.PreDispatch
)
PLAIN_TYPES = (torch.Tensor, torch.nn.Parameter)


def dtype_name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


def _device(gpu: int) -> torch.device:
    return torch.device("cpu") if gpu == HOST else torch.device("cuda", gpu)


@functools.lru_cache(maxsize=16)
def _shares_memory(capture: int, gpu: int) -> bool:
    """Whether the current stream's capture allocates from the common pool. PyTorch's own captures get a private one."""
    if torch.cuda.get_allocator_backend() != "native":
        return False
    probe = torch.empty(1, device=torch.device("cuda", gpu))
    return any(
        0 <= probe.data_ptr() - segment["address"] < segment["total_size"] and not any(segment["segment_pool_id"])
        for segment in torch.cuda.memory_snapshot()
    )


def _note_write(out: Any) -> None:
    if not out.is_inference():
        torch.autograd.graph.increment_version(out)


class PyTorch(Library):
    name = "PyTorch"
    namespace = torch
    promotion = Promotion(integers_become="float32", keeps_halves=True, keeps_bits=True)
    address = staticmethod(torch.Tensor.data_ptr)

    def adopt(self, x: Any) -> Any:
        return x if self.holds_its_values(x) else self.keep(x.clone())

    def holds_its_values(self, x: Any) -> bool:
        """Autograd's lazy zeros have no memory, and a lazy conjugate's or negative's holds other values."""
        return not (x._is_zerotensor() or x.is_conj() or x.is_neg())

    def owns(self, x: Any) -> bool:
        return isinstance(x, torch.Tensor)

    def signature(self, x: Any) -> Hashable:
        return x.shape, x.stride(), x.dtype, x.device

    def layout(self, signature: Any) -> Layout:
        shape, strides, dtype, device = signature
        if device.type not in ("cpu", "cuda"):
            raise TypeError(f"Wingbeat takes CPU or CUDA tensors, not {device.type} ones")
        return Layout.of(shape, strides, dtype_name(dtype), device.index if device.type == "cuda" else HOST)

    def allocator(self, layout: Layout) -> Callable[[], Any]:
        device = _device(layout.gpu)
        shape, strides, dtype = layout.shape, layout.strides, getattr(torch, layout.dtype)
        anywhere = functools.partial(torch.empty_strided, shape, strides, dtype=dtype, device=device)
        # What compiled models allocate with. It skips the dispatcher, and knows only the current device.
        direct = getattr(torch._C._dynamo.guards, f"_empty_strided_{device.type}", None)
        if direct is None:
            return anywhere
        if layout.gpu == HOST or torch.cuda.device_count() == 1:
            return functools.partial(direct, shape, strides, dtype)
        return lambda: direct(shape, strides, dtype) if torch._C._cuda_getDevice() == layout.gpu else anywhere()

    def stream_finder(self, gpu: int) -> Callable[[], int]:
        return int if gpu == HOST else functools.partial(_raw_stream, gpu)

    def keep(self, made: Any) -> Any:
        if torch.compiler.is_compiling() or not made.is_cuda or not is_only_data(made, None):
            return made
        stream = _raw_stream(gpu := made.device.index)
        if (capture := _native.capture_number(stream, gpu)) and _shares_memory(capture, gpu):
            _native.Lease(made, gpu).note_use(stream)
        return made

    def prepare_to_write(self, out: Any) -> None:
        super().prepare_to_write(out)
        if out.is_conj() or out.is_neg():
            raise ValueError("out is a lazily conjugated or negated view: pass a plain tensor")
        self.require_data(out, "writing into a tensor")
        _note_write(out)

    def require_data(self, x: Any, action: str) -> None:
        if is_only_data(x, None):
            return
        if needs_gradient(x) or forward_ad.unpack_dual(x).tangent is not None:
            raise RuntimeError(f"{action} has no gradient, but a tensor needs one: detach it, or use torch.no_grad()")
        if type(x) not in PLAIN_TYPES or _is_tracing():
            raise RuntimeError(f"{action} takes only plain tensors, and cannot be traced: use Wingbeat's functions")

    def admitter(self, checked: Sequence[Any], written: Sequence[int]) -> Callable[[Sequence[Any]], bool]:
        if not all(map(is_untraced, checked)):
            return lambda arrays: False
        matches, has_parameters = matcher(*checked), any(tensor.requires_grad for tensor in checked)

        def admit(arrays: Sequence[Any]) -> bool:
            is_recorded = forward_ad._current_level >= 0 or (has_parameters and torch.is_grad_enabled())
            if is_recorded or dispatch_modes() or not matches(*arrays):
                return False
            for place in written:
                _note_write(arrays[place])
            return True

        return admit

    def cast(self, x: Any, dtype: str) -> Any:
        return x.to(dtype=getattr(torch, dtype))

    def filled(self, like: Any, shape: Shape, value: float, dtype: str) -> Any:
        return torch.full(shape, value, dtype=getattr(torch, dtype), device=like.device)

    def doubles_of(self, x: Any) -> bytes | None:
        return None if uncaptured_stream(x) is None else NUMPY.doubles_of(x.detach().cpu().double().numpy())

    def doubles_later(self, x: Any) -> Callable[[], bytes | None]:
        if not x.is_cuda or uncaptured_stream(x) is None:
            return super().doubles_later(x)
        copy, copied = x.detach().to("cpu", non_blocking=True), torch.cuda.current_stream(x.device).record_event()

        def doubles() -> bytes | None:
            copied.synchronize()
            return self.doubles_of(copy)

        return doubles

    def pack(self, x: Any) -> Any:
        return x.contiguous()

    def from_numpy(self, values: Any, gpu: int) -> Any:
        return torch.tensor(values, device=_device(gpu))

    def pad(self, x: Any, shape: Shape) -> Any:
        ends = [end for have, want in zip(x.shape[::-1], shape[::-1]) for end in (0, want - have)]
        return torch.nn.functional.pad(x, ends)


TORCH = PyTorch()


def matcher(*tensors: Any) -> Callable[..., bool]:
    """Compares other tensors' types, dtypes, devices, sizes, strides and need of a gradient with these ones'.

    It also compares the dispatch keys in force, which tell of lazy conjugates, of torch.func and of tracing.
    """
    guard = torch._C._dynamo.guards.TensorGuards(*tensors, dynamic_dims_sizes=None, dynamic_dims_strides=None)
    check: Callable[..., bool] = guard.check
    return check


def needs_gradient(x: Any) -> bool:
    return bool(x is not None and x.requires_grad and torch.is_grad_enabled())


def _is_tracing() -> bool:
    return bool(is_in_functorch() or dispatch_modes() or _is_jit_tracing() or _is_before_dispatch())


def is_untraced(x: Any) -> bool:
    """Whether nothing but reverse-mode autograd could be recording, tracing or standing in for the tensor."""
    return not (type(x) not in PLAIN_TYPES or x.is_meta or forward_ad._current_level >= 0 or _is_tracing())


def is_only_data(x: Any, filters: Any) -> bool:
    """Whether the tensors' memory may simply be read."""
    return is_untraced(x) and not needs_gradient(x) and (filters is None or is_only_data(filters, None))


def uncaptured_stream(x: Any) -> int | None:
    """The current stream of the tensor's device, unless a graph is capturing it."""
    if not x.is_cuda:
        return 0
    stream: int = _raw_stream(gpu := x.get_device())
    return None if stream and _native.capture_number(stream, gpu) else stream
