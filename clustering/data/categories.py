"""Categories. The work is done on each distinct word, not on each cell."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from clustering.arrays import Integers
from clustering.data.numbers import PLAIN_NUMBER
from clustering.data.text import MISSING_WORDS, TRUTHS, key_of, tidy

# The codes of a missing cell, and of a level that is new since the fit.
MISSING, UNSEEN = -1, -2
# "NA" is North America or Namibia beside codes such as EU and APAC, or in a column of places.
CODE = re.compile(r"[A-Z]{2,5}")
PLACE = re.compile(r"region|countr|continent|market|territor|geo", re.IGNORECASE)
# Well-known ordinal scales, lowest first.
SCALES = [
    scale.split(", ")
    for scale in (
        "none, very low, low, med, medium, moderate, high, very high, critical",
        "none, tiny, small, medium, large, huge",
        "xxs, xs, s, m, l, xl, xxl",
        "very poor, poor, bad, fair, average, good, very good, excellent",
        "none, mild, moderate, severe",
        "never, rarely, sometimes, often, usually, always",
        "strongly disagree, disagree, neutral, agree, strongly agree",
        "very dissatisfied, dissatisfied, neutral, satisfied, very satisfied",
        "bronze, silver, gold, platinum",
    )
]


@dataclass(frozen=True)
class Words:
    """A column as its distinct words."""

    words: pa.Array
    # For each cell, its word; one past the last for a null.
    indices: Integers

    @classmethod
    def of(cls, cells: pa.ChunkedArray) -> Self:
        if not pa.types.is_dictionary(cells.type):
            plain = pa.types.is_null(cells.type) or pa.types.is_decimal(cells.type)
            cells = (cells.cast(pa.string()) if plain else cells).dictionary_encode()
        encoded = cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()
        indices = encoded.indices
        if indices.null_count:
            indices = indices.cast(pa.int32()).fill_null(len(encoded.dictionary))
        return cls(encoded.dictionary.cast(pa.string()), indices.to_numpy())

    def counts(self) -> Integers:
        return np.bincount(self.indices, minlength=len(self.words) + 1)[:-1]

    def codes(self, levels: Sequence[str]) -> Integers:
        """Each cell's place among `levels`, however it is spelled; or MISSING, or UNSEEN."""
        exact = {level: code for code, level in enumerate(levels)}
        words = [word or "" for word in self.words.to_pylist()]
        if inexact := set(words) - exact.keys():
            known = {key_of(level): code for level, code in exact.items()}
            if known.keys() <= TRUTHS.keys():
                meant = {TRUTHS[key]: code for key, code in known.items()}
                known = {key: meant[t] for key, t in TRUTHS.items() if t in meant} | known
            known = dict.fromkeys([*MISSING_WORDS, "na"], MISSING) | known
            exact |= {word: known.get(key_of(word), UNSEEN) for word in inexact}
        codes = pa.array([*map(exact.get, words), MISSING], pa.int32())
        return codes.take(self.indices).to_numpy()


def find_levels(name: str, counts: dict[str, int], declared: bool) -> dict[str, list[str]]:
    """The levels in a fixed order, each under its commonest spelling, with all its spellings."""
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    for word, count in counts.items():
        if (key := key_of(word)) not in MISSING_WORDS:
            groups[key][word] += count
    if "na" in groups and not _na_is_a_level(name, groups, declared):
        del groups["na"]
    # With two words there is nothing to merge, and "T" and "Y" need not be truths at all.
    if len(groups) > 2 and groups.keys() <= TRUTHS.keys() and any(len(key) > 1 for key in groups):
        truths: dict[str, Counter[str]] = defaultdict(Counter)
        for key, spellings in groups.items():
            truths[str(TRUTHS[key])] += spellings
        groups = truths
    levels = {}
    for key in sorted(groups, key=_natural_order):
        ranked = sorted(groups[key], key=lambda word: (-groups[key][word], word))
        levels[tidy(ranked[0])] = ranked
    return levels


def usual_order(levels: Sequence[str]) -> list[str]:
    """By a well-known scale that has all of the levels, or else as they are."""
    keys = {level: key_of(level).replace("_", " ") for level in levels}
    for scale in SCALES:
        if set(keys.values()) <= set(scale):
            return sorted(levels, key=lambda level: scale.index(keys[level]))
    return list(levels)


def _na_is_a_level(name: str, groups: dict[str, Counter[str]], declared: bool) -> bool:
    others = [tidy(word) for key, words in groups.items() if key != "na" for word in words]
    others = [word for word in others if word.lower() not in TRUTHS]
    if all(map(PLAIN_NUMBER.fullmatch, others)):
        return False
    return declared or bool(PLACE.search(name)) or any(map(CODE.fullmatch, others))


def _natural_order(key: str) -> tuple[float, str]:
    """Numbers by size and then words by spelling, so that a column's dtype does not matter."""
    return float(key) if PLAIN_NUMBER.fullmatch(key) else np.inf, key
