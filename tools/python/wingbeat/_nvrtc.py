"""Points the library at NVRTC in NVIDIA's wheels. It finds a toolkit's by itself."""

import os
import sys

_PLACES = ("nvidia/cu13/lib/libnvrtc.so.13", "nvidia/cuda_nvrtc/lib/libnvrtc.so.12")


def use_wheel() -> None:
    if os.environ.get("WINGBEAT_NVRTC"):
        return
    for folder in sys.path:
        for place in _PLACES:
            if os.path.isfile(path := os.path.abspath(os.path.join(folder, place))):
                os.environ["WINGBEAT_NVRTC"] = path
                return
