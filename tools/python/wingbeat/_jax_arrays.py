"""JAX's arrays, concrete or traced, of which only the types are read."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any

import jax
import jax.numpy as jnp

from wingbeat._dlpack import Foreign
from wingbeat._layout import HOST, Layout, Shape, check_dtype
from wingbeat._library import NUMPY


def gpu_among(devices: Iterable[Any]) -> int:
    """The first of these that belongs to this process."""
    device = min(devices, key=lambda each: (each.process_index != each.client.process_index(), each.id))
    if device.platform == "cpu":
        return HOST
    if "cuda" not in device.client.platform_version.lower():
        raise TypeError(f"Wingbeat takes JAX arrays on CPUs or NVIDIA GPUs, not on a {device.device_kind}")
    return int(device.local_hardware_id or 0)


class JaxArrays(Foreign):
    name = "JAX"

    def __init__(self) -> None:
        super().__init__(jnp)

    def signature(self, x: Any) -> Hashable:
        return x.shape, x.dtype, None if isinstance(x, jax.core.Tracer) else x.sharding

    def layout(self, signature: Any) -> Layout:
        """XLA hands every operand over packed."""
        shape, dtype, sharding = signature
        return Layout.packed(shape, check_dtype(str(dtype)), gpu_among(sharding.device_set) if sharding else HOST)

    def pack(self, x: Any) -> Any:
        return x

    def filled(self, like: Any, shape: Shape, value: float, dtype: str) -> Any:
        return jnp.full(shape, value, dtype)

    def doubles_of(self, x: Any) -> bytes | None:
        return None if isinstance(x, jax.core.Tracer) else NUMPY.doubles_of(x)

    def pad(self, x: Any, shape: Shape) -> Any:
        return jnp.pad(x, [(0, want - have) for have, want in zip(x.shape, shape)])


ARRAYS = JaxArrays()
