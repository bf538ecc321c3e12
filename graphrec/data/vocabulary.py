"""Read what kind of place a category's name stands for. The words are in vocabulary.toml."""

import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from enum import IntFlag
from functools import cache
from importlib.resources import files

from graphrec.data.categories import SUBCATEGORY_MARK

# Accents, Arabic vowel signs, the nukta and apostrophes, which writers put in or leave out.
_OPTIONAL = re.compile("[\u0300-\u036f\u064b-\u065f\u0640\u093c'\u2019]")
_VARIANTS = str.maketrans("\u0131łøđ\u0629\u0649", "ilod\u0647\u064a")
_CAMEL_CASE = re.compile("(?<=[a-z])(?=[A-Z])")
_ARABIC_ARTICLE = re.compile("(?<!\\S)\u0648?\u0627\u0644")
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af]")


class Kind(IntFlag):
    ORDINARY = 1
    EVERYDAY = 2
    SENSITIVE = 4
    HOME = 8
    OUTING = 16
    """Worth listing even under an everyday heading, as a hotel is under `Travel & Transport`."""
    PRIVATE = 32
    """A name for a home that no genre of films or products has."""


class Vocabulary:
    """Terms and their kinds. The head of vocabulary.toml explains how a term is written."""

    def __init__(self, terms: Mapping[Kind, Iterable[str]]) -> None:
        # By spelling. A space stands for the edge of a word, and two for the edge of the name.
        self._kinds: dict[str, int] = defaultdict(int)
        for kind, own in terms.items():
            for term in own:
                for spelling in _spellings(term):
                    self._kinds[spelling] |= kind.value
        self._stems = {it[:end] for it in self._kinds for end in range(1, len(it) + 1)}

    def kinds(self, category: str) -> int:
        """The `Kind`s that a full name such as `Food > Café` has at any level, or 0."""
        found = 0
        for name in category.split(SUBCATEGORY_MARK):
            for kind in self._matches(f"  {_folded(name)}  "):
                found |= kind
        return found

    def _matches(self, text: str) -> Iterator[int]:
        """A match that lies inside a longer one does not count."""
        covered = 0
        for start in range(len(text)):
            end, longest = start + 1, 0
            while end <= len(text) and text[start:end] in self._stems:
                longest = end if text[start:end] in self._kinds else longest
                end += 1
            # The edges are left out, or `cafe` as a word would outreach the stem `*tiercafe*`.
            if longest and (reach := len(text[:longest].rstrip())) > covered:
                covered = reach
                yield self._kinds[text[start:longest]]


@cache
def built_in() -> Vocabulary:
    languages = tomllib.loads((files(__package__) / "vocabulary.toml").read_text("utf-8"))
    terms: dict[Kind, list[str]] = defaultdict(list)
    for language in languages.values():
        for name, text in language.items():
            kind = Kind[name.upper()]
            terms[kind | Kind.HOME if kind is Kind.PRIVATE else kind] += text.split(",")
    return Vocabulary(terms)


def _spellings(term: str) -> list[str]:
    term = term.strip()
    if not (text := _folded(term)):
        return []
    if term.startswith("="):
        before = after = "  "
    else:
        before = "" if term.startswith("*") or _UNSPACED.match(text[0]) else " "
        after = "" if term.endswith("*") or _UNSPACED.match(text[-1]) else " "
    forms = [text]
    if after:
        forms += [f"{text}s", f"{text}es", *([f"{text[:-1]}ies"] if text.endswith("y") else [])]
    return [f"{before}{form}{after}" for form in forms]


def _folded(text: str) -> str:
    """Words in lower case with one space between, however they were accented or joined."""
    text = unicodedata.normalize("NFKD", _CAMEL_CASE.sub(" ", text)).casefold()
    text = unicodedata.normalize("NFC", _OPTIONAL.sub("", text)).translate(_VARIANTS)
    text = "".join(it if unicodedata.category(it)[0] in "LMN" else " " for it in text)
    return " ".join(word for word in _ARABIC_ARTICLE.sub("", text).split() if word != "and")
