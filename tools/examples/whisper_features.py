"""The front end of the speech model Whisper: 80 log-mel bands for every 10 ms of sound. It draws them.

Framing, reflection, the window, the transform and the power are one launch.
"""

import argparse
import math
import wave
from typing import Any

import torch
import wingbeat
from matplotlib import pyplot

RATE, FRAME, HOP, BANDS = 16000, 400, 160, 80


def mel_filters() -> Any:
    """Triangles of equal area on Slaney's scale, which is linear up to 1 kHz, its mel 15, and logarithmic above."""
    step = math.log(6.4) / 27
    mels = torch.linspace(0, 15 + math.log(RATE / 2000) / step, BANDS + 2)[:, None]
    edges = torch.where(mels < 15, mels * 1000 / 15, 1000 * ((mels - 15) * step).exp())
    low, peak, high, hertz = edges[:-2], edges[1:-1], edges[2:], torch.linspace(0, RATE / 2, FRAME // 2 + 1)
    return torch.minimum((hertz - low) / (peak - low), (high - hertz) / (high - peak)).clamp(min=0) * 2 / (high - low)


def features(sound: Any) -> Any:
    power = wingbeat.stft(sound, FRAME, HOP, window=torch.hann_window(FRAME, device=sound.device), power=2)
    levels = (mel_filters().to(sound.device) @ power[..., :-1]).clamp(min=1e-10).log10()
    return (levels.maximum(levels.max() - 8) + 4) / 4


def read_sound(path: str) -> Any:
    with wave.open(path) as file:
        if (file.getframerate(), file.getnchannels(), file.getsampwidth()) != (RATE, 1, 2):
            raise SystemExit(f"{path} must have one channel of 16 bits at {RATE} Hz")
        return torch.frombuffer(bytearray(file.readframes(file.getnframes())), dtype=torch.int16) / 32768


def siren() -> Any:
    seconds = torch.arange(3 * RATE, dtype=torch.float64) / RATE
    phase = 2 * math.pi * 600 * seconds + 200 * (2 * math.pi * seconds).sin()
    return torch.stack([(harmonic * phase).sin() / harmonic for harmonic in range(1, 6)]).mean(0).float()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture")
    parser.add_argument("--sound", help="a WAV file, in place of a siren")
    arguments = parser.parse_args()
    sound = read_sound(arguments.sound) if arguments.sound else siren()
    bands = features(sound.cuda() if torch.cuda.is_available() else sound).cpu()
    print(f"{bands.shape[0]} bands by {bands.shape[1]} frames")
    pyplot.imsave(arguments.picture, bands, cmap="magma", origin="lower")


if __name__ == "__main__":
    main()
