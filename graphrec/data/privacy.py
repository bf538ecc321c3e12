"""Which places are homes, and which say too much about the people who go there."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from graphrec.data.categories import under
from graphrec.data.relations import CATEGORY
from graphrec.data.snapshot import Snapshot
from graphrec.kernels.arrays import Bools

if TYPE_CHECKING:
    from graphrec.db.mapping.schema import PrivacyWords

HOMES = (
    "home (private)",
    "private home",
    "residence",
    "residential",
    "apartment",
    "housing",
    "dorm",
    "=home",
    "=house",
)
SENSITIVE = (
    *("=health", "healthcare", "health care", "medical", "medicine", "hospital", "clinic"),
    *("doctor", "dentist", "dental", "pharmacy", "pharmacies", "drugstore", "emergency room"),
    *("urgent care", "mental health", "therapist", "psychiatrist", "psychologist", "counseling"),
    *("rehab", "addiction", "hospice", "maternity", "fertility", "abortion", "nursing home"),
    *("spiritual", "religious", "religion", "worship", "church", "mosque", "synagogue", "temple"),
    *("shrine", "cathedral", "chapel", "monastery", "prayer", "gurdwara"),
    *("gay", "lesbian", "lgbt", "lgbtq", "queer", "sex", "adult", "strip club", "love hotel"),
    *("political", "politics", "campaign office", "voting", "trade union", "labor union"),
)


@dataclass(frozen=True, eq=False)
class Privacy:
    """By POI."""

    home: Bools
    sensitive: Bools
    """Homes are sensitive too."""

    @classmethod
    def of(cls, snapshot: Snapshot, words: "PrivacyWords | None" = None) -> "Privacy":
        """`words` are those of the mapping, where it has its own."""
        homes, sensitive = (words.homes, words.sensitive) if words else (None, None)
        home = _marked(snapshot, HOMES if homes is None else homes)
        return cls(home, home | _marked(snapshot, SENSITIVE if sensitive is None else sensitive))


def _marked(snapshot: Snapshot, words: Sequence[str]) -> Bools:
    """The places with one of the words, or its plural, in a category or in one above it.

    `=word` matches only a whole name, so that `=home` spares `Home Store`.
    """
    patterns = [
        rf"(?:^|> ){re.escape(word[1:])}(?:e?s)?(?:$| >)"
        if word.startswith("=")
        else rf"(?<!\w){re.escape(word)}(?:e?s)?(?!\w)"
        for word in words
    ]
    find = re.compile("|".join(patterns) or "(?!)", re.IGNORECASE).search
    names = snapshot.nodes[CATEGORY].values
    return under(snapshot, np.array([bool(find(name.replace("_", " "))) for name in names], bool))
