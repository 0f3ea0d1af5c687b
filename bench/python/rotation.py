"""Times what a decoding call of wingbeat.hadamard costs the host, with a checkpoint's arguments and without.

It prints a Markdown table in µs, beside the same steps in PyTorch around the plain call, and checks that the two agree.
"""

import statistics
import sys
from typing import Any

import torch
import wingbeat
from against_torch import Transform, host_seconds

SHAPE = (8, 4096)
GROUP = 32
ROUNDS = 31


def quantised(y: Any) -> tuple[Any, Any]:
    groups = y.float().unflatten(-1, (-1, GROUP))
    scales = groups.abs().amax(-1, keepdim=True) / 127
    return (groups / scales).round().to(torch.int8).flatten(-2), scales[..., 0]


def values_of(result: Any) -> Any:
    return result[0] * result[1].repeat_interleave(GROUP, -1) if isinstance(result, tuple) else result.float()


def main() -> None:
    x = torch.randn(SHAPE, device="cuda").bfloat16()
    signs = (torch.randint(2, SHAPE[-1:], device="cuda") * 2 - 1).bfloat16()
    hadamard = wingbeat.hadamard
    ways: dict[str, tuple[Transform, Transform]] = {
        "None": (lambda x: hadamard(x, norm="ortho"),) * 2,
        "`signs=`": (lambda x: hadamard(x, norm="ortho", signs=signs), lambda x: hadamard(x * signs, norm="ortho")),
        "`quantize=`, `group=`": (
            lambda x: hadamard(x, norm="ortho", quantize="i8", group=GROUP),
            lambda x: quantised(hadamard(x, norm="ortho")),
        ),
        "All three": (
            lambda x: hadamard(x, norm="ortho", signs=signs, quantize="i8", group=GROUP),
            lambda x: quantised(hadamard(x * signs, norm="ortho")),
        ),
    }
    for name, both in ways.items():
        fused, apart = (values_of(way(x)) for way in both)
        if not (fused - apart).norm() < 0.01 * apart.norm():
            sys.exit(f"The results with {name} differ")
    wingbeat.finish_compiling()
    samples = [[host_seconds(way, x) for both in ways.values() for way in both] for _ in range(3 + ROUNDS)]
    times = [statistics.median(column) * 1e6 for column in zip(*samples[3:], strict=True)]
    print("| Arguments | In the call | In PyTorch, around the plain call |\n|---|---|---|")
    for name, fused, apart in zip(ways, times[::2], times[1::2], strict=True):
        print(f"| {name} | {fused:.1f} | {apart:.1f} |")


if __name__ == "__main__":
    main()
