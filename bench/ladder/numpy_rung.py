#!/usr/bin/env python3
"""Prints NumPy's rows of the ladder, to be appended to those of wingbeat-ladder."""

import statistics
import timeit
from functools import partial

import numpy as np

RUNS = 11


def main() -> None:
    random = np.random.default_rng(1)
    for log_n in range(10, 23):
        signal = random.uniform(-1, 1, 2 << log_n).astype(np.float32).view(np.complex64)
        seconds = statistics.median(timeit.repeat(partial(np.fft.fft, signal), number=1, repeat=RUNS))
        print(f"numpy,host,{log_n},{seconds * 1e6:.3f},{5 * log_n * signal.size / seconds / 1e9:.3f}")


if __name__ == "__main__":
    main()
