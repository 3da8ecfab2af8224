"""Seeded damage to a parser's input."""

import random
from contextlib import suppress

import splitcli


def mutated(data, rng, inserts, most=5):
    data = bytearray(data)
    for _ in range(rng.randrange(1, most + 1)):
        at = rng.randrange(len(data) + 1)
        data[at : at + rng.choice([0, 0, 1, 4, 40, 400])] = rng.choice(inserts)
    return bytes(data)


def survivors(attempt, count):
    """What the attempts return that are not refused. Any other error fails the test."""
    results = []
    for seed in range(count):
        with suppress(splitcli.SplitError):
            results.append(attempt(random.Random(seed)))
    return results
