#!/usr/bin/env python3
"""Writes the built-in pack's sounds.

Usage: make_sounds.py [FOLDER]

With no argument it writes to resources/pack/sounds/. Every run gives the same files.
"""

import argparse
import io
import math
import random
import struct
import wave
from pathlib import Path

BUILT_IN = Path(__file__).resolve().parent.parent / "resources" / "pack" / "sounds"
SAMPLE_RATE = 24_000

Samples = list[float]


def ease(share: float) -> float:
    """From 0 to 1, slowly at both ends."""
    share = min(1.0, max(0.0, share))
    return share * share * (3 - 2 * share)


def faded(samples: Samples, attack: float, release: float) -> Samples:
    """Starts and ends in silence, so that nothing clicks. Times are in seconds."""
    last = len(samples) - 1
    return [
        sample * ease(i / SAMPLE_RATE / attack) * ease((last - i) / SAMPLE_RATE / release)
        for i, sample in enumerate(samples)
    ]


def chirp(seconds: float, *pitches: float, warble: float = 0, rate: float = 24) -> Samples:
    """A soft whistle that glides through pitches in Hz, warbling by a share of its pitch."""
    count = round(seconds * SAMPLE_RATE)
    samples, phase = [], 0.0
    for i in range(count):
        index, share = divmod(i / count * (len(pitches) - 1), 1)
        start, end = pitches[int(index)], pitches[int(index) + 1]
        pitch = start * (end / start) ** ease(share)
        pitch *= 1 + warble * math.sin(math.tau * rate * i / SAMPLE_RATE)
        phase += math.tau * pitch / SAMPLE_RATE
        samples.append(math.sin(phase) + 0.25 * math.sin(2 * phase) + 0.08 * math.sin(3 * phase))
    return faded(samples, min(0.012, seconds / 4), seconds / 2)


def notes(seconds: float, *pitches: float) -> Samples:
    """Short notes, each scooping up to its pitch."""
    return [sample for pitch in pitches for sample in chirp(seconds, 0.88 * pitch, pitch, pitch)]


def pause(seconds: float) -> Samples:
    return [0.0] * round(seconds * SAMPLE_RATE)


def brown_noise(seconds: float) -> Samples:
    generator = random.Random(1)
    samples, level = [], 0.0
    for _ in range(round(seconds * SAMPLE_RATE)):
        # The leak keeps the walk from wandering away from zero.
        level = 0.98 * level + generator.random() - 0.5
        samples.append(level)
    return faded(samples, 0.01, 0.06)


# Each sound's peak, as a share of full scale, and its shape.
SOUNDS: dict[str, tuple[float, Samples]] = {
    "agree": (0.35, notes(0.09, 659) + pause(0.03) + notes(0.15, 988)),
    "alarm": (0.45, (chirp(0.11, 1568, 1175) + pause(0.02)) * 3),
    "beat_high": (0.35, notes(0.07, 784) + pause(0.128) + notes(0.07, 1047)),
    "beat_low": (0.45, chirp(0.16, 392, 196, 196)),
    "blink": (0.04, chirp(0.05, 1500, 950)),
    "bye": (0.38, chirp(0.15, 880, 1175, 1175) + pause(0.03) + chirp(0.25, 988, 988, 740)),
    "dart": (0.025, chirp(0.035, 1250, 1650)),
    "ding": (0.35, notes(0.05, 1319) + faded(chirp(0.3, 2093, 2093), 0.002, 0.3)),
    "gasp": (0.45, chirp(0.2, 494, 1568, 1760)),
    "giggle": (0.3, notes(0.065, 1319, 1175, 1319, 1047, 1175)),
    "glitch": (0.35, brown_noise(0.46)),
    "growl": (0.42, chirp(0.45, 165, 220, 196, 139, warble=0.22, rate=38)),
    "hello": (0.4, chirp(0.13, 587, 880) + pause(0.03) + chirp(0.26, 784, 1319, 1175)),
    "huff": (0.35, chirp(0.16, 370, 440, 220, warble=0.1, rate=55)),
    "hum": (0.25, chirp(0.3, 440, 415, 523, warble=0.008, rate=8)),
    "purr": (0.3, chirp(0.9, 262, 330, 294, 247, warble=0.09, rate=27)),
    "query": (0.35, chirp(0.3, 659, 587, 1109)),
    "ready": (0.3, notes(0.06, 880) + notes(0.1, 1319)),
    "refuse": (0.38, chirp(0.15, 415, 392) + pause(0.05) + chirp(0.22, 330, 277)),
    "sigh": (0.3, chirp(0.75, 622, 659, 440, 311, warble=0.015, rate=7)),
    "snore": (0.15, chirp(0.8, 147, 196, 175, warble=0.12, rate=19)),
    "squint": (0.03, chirp(0.09, 900, 700, 760)),
    "tap": (0.35, chirp(0.07, 330, 131)),
    "thud": (0.2, faded(chirp(0.11, 150, 70, 55), 0.003, 0.11)),
    "trill": (0.35, notes(0.06, 784, 988, 1175) + chirp(0.26, 1568, 1661, warble=0.05)),
    "wake": (0.35, chirp(0.55, 262, 330, 659, warble=0.015) + notes(0.09, 784, 1047)),
    "whee": (0.38, chirp(0.42, 523, 1245, 1397, warble=0.035, rate=15)),
    "whimper": (0.28, chirp(0.12, 784, 932, 831) + pause(0.11) + chirp(0.22, 831, 988, 698)),
    "yawn": (0.28, chirp(0.85, 330, 554, 415, 220, warble=0.01, rate=6)),
}


def wav(peak: float, samples: Samples) -> bytes:
    gain = 32767 * peak / max(map(abs, samples))
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setnchannels(1)
        writer.setsampwidth(2)
        writer.setframerate(SAMPLE_RATE)
        writer.writeframes(struct.pack(f"{len(samples)}h", *(round(gain * s) for s in samples)))
    return file.getvalue()


def main() -> None:
    parser = argparse.ArgumentParser(description="Writes the built-in pack's sounds.")
    parser.add_argument("folder", nargs="?", type=Path, default=BUILT_IN)
    folder: Path = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for name, (peak, samples) in SOUNDS.items():
        (folder / f"{name}.wav").write_bytes(wav(peak, samples))
    print(f"wrote {len(SOUNDS)} sounds to {folder}")


if __name__ == "__main__":
    main()
