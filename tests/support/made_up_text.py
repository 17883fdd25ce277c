"""Seeded text that is long enough for tokens, and cheap to keep."""

import random

import samples


def chatter(size, seed=0):
    """Phrases, each with two that may follow it, in lines."""
    rng, words = random.Random(seed), samples.prose(4000, seed).split()
    phrases = [b" ".join(words[k : k + 5]) + b" " for k in range(0, len(words) - 5, 5)]
    followers = [rng.sample(range(len(phrases)), 2) for _ in phrases]
    text, k = bytearray(), 0
    while len(text) < size:
        k = rng.choice(followers[k]) if rng.random() < 0.98 else rng.randrange(len(phrases))
        text += phrases[k] + b"\n" * (k % 3 == 0)
    return bytes(text[:size])


def log(size, seed=0):
    """Times and counters that creep up."""
    rng, text, time, job = random.Random(seed), bytearray(), 0, 99_000
    events = (
        b"INFO queue: took job %d",
        b"INFO worker: job %d is done",
        b"WARN worker: job %d is slow, retrying",
    )
    while len(text) < size:
        time, job = time + rng.randrange(40), job + rng.randrange(3)
        clock = time // 3_600_000, time // 60_000 % 60, time // 1000 % 60, time % 1000
        text += b"2020-01-02 %02d:%02d:%02d.%03d " % clock + rng.choice(events) % job + b"\n"
    return bytes(text[:size])


def readings(size, seed=0):
    """Sensors that drift, each read in steps and printed at length."""
    rng, text, steps = random.Random(seed), bytearray(), [0, 300, 900]
    while len(text) < size:
        steps = [step + rng.randint(-2, 2) for step in steps]
        text += ",".join(str(step * 0.067) for step in steps).encode() + b"\n"
    return bytes(text[:size])
