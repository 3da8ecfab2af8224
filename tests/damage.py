"""Seeded damage to a parser's input."""

import random
from contextlib import suppress

import splitcli


def mutated(data, rng, inserts):
    data = bytearray(data)
    for _ in range(rng.randrange(1, 6)):
        at = rng.randrange(len(data) + 1)
        data[at : at + rng.choice([0, 0, 1, 4, 40, 400])] = rng.choice(inserts)
    return bytes(data)


def survivors(attempt, count):
    """How many attempts succeed. Any error but a refusal fails the test."""
    done = 0
    for seed in range(count):
        with suppress(splitcli.SplitError):
            repr(attempt(random.Random(seed)))
            done += 1
    return done
