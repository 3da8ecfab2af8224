"""A text or path that spells out the label."""

import math
import re
from collections import Counter
from functools import cached_property

import numpy as np

from splitcli.checks.leakage.leak import Leak
from splitcli.checks.leakage.sample import Sample
from splitcli.dataset.dataset import Dataset
from splitcli.dataset.features import MANY_LEVELS, Feature
from splitcli.util.text import number_text, quoted, shortened

# The share of the rows that name their own label, of those that would not by chance.
NAMED_LIMIT = 0.2
DEVIATIONS = 5
_WORDS = re.compile(r"\d+(?:\.\d+)?|[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_]+")


def _words(text: str) -> tuple[str, ...]:
    """Without case or trailing zeros; camelCase is two words."""
    words = _WORDS.findall(text)
    return tuple(w.rstrip("0").rstrip(".") if "." in w else w.casefold() for w in words)


class Labels:
    def __init__(self, dataset: Dataset, sample: Sample) -> None:
        self.dataset, self.sample = dataset, sample

    @cached_property
    def own(self) -> list[tuple[str, ...]]:
        """The words of each sampled row's label."""
        target, values = self.dataset.target, self.sample.coded.target.tolist()
        labels = [target.classes[value] for value in values] if target.classes else values
        return [_words(number_text(one) if type(one) is float else str(one)) for one in labels]

    @cached_property
    def shares(self) -> dict[tuple[str, ...], float]:
        return {label: rows / len(self.own) for label, rows in Counter(self.own).items() if label}

    @cached_property
    def lengths(self) -> list[int]:
        return sorted(set(map(len, self.shares)), reverse=True)

    def _named_in(self, text: str) -> set[tuple[str, ...]]:
        """The longest label wins, so "not fraud" does not name "fraud"."""
        words, named, at = _words(text), set(), 0
        while at < len(words):
            runs = (words[at : at + length] for length in self.lengths)
            label = next((run for run in runs if run in self.shares), ())
            named.add(label)
            at += len(label) or 1
        return named - {()}

    def leak(self, feature: Feature, given: float | None) -> Leak | None:
        # A few levels, such as yes and no, share words with the labels innocently.
        if feature.level_count <= MANY_LEVELS:
            return None
        codes = self.dataset.cells(feature)(self.sample.coded)
        rows = np.flatnonzero(codes != feature.missing_key)
        used, place = np.unique(codes[rows], return_inverse=True)
        texts = feature.levels.take(used).to_pylist()
        named = list(map(self._named_in, texts))
        if not any(named):
            return None
        chances = np.array([math.fsum(map(self.shares.__getitem__, one)) for one in named])[place]
        hits = [at for row, at in zip(rows, place, strict=True) if self.own[row] in named[at]]
        excess, variance = len(hits) - chances.sum(), (chances * (1 - chances)).sum()
        if excess <= DEVIATIONS * math.sqrt(max(variance, 1)):
            return None
        score = round(float(excess / (len(rows) - chances.sum())), 9)
        limit = NAMED_LIMIT if given is None else given
        message = f"holds {self.dataset.target.name} in its text ({score:.2f}; limit {limit:.2f})"
        example = quoted(shortened(texts[min(hits)]))
        evidence = (f"in {len(hits):,} of {len(rows):,} sampled rows, such as {example}",)
        advice = "Remove it, or take the label out of it"
        return (
            Leak(feature, message, score, limit, True, advice, evidence) if score >= limit else None
        )
