"""Read what kind of place a category's name stands for. The words are in vocabulary.toml."""

import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from enum import IntFlag
from functools import cache
from importlib.resources import files

from graphrec.data.categories import SUBCATEGORY_MARK

# Accents, Arabic vowel signs and the nukta, which writers put in or leave out.
_OPTIONAL = re.compile("[\u0300-\u036f\u064b-\u065f\u0640\u093c]")
_VARIANTS = str.maketrans("\u0131łøđ\u0629\u0649", "ilod\u0647\u064a")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
_IN_WORDS = ("L", "M", "N", "So")  # letters, marks, numbers and emoji
_CAMEL_CASE = re.compile("(?<=[a-z])(?=[A-Z])")
_ARABIC_ARTICLE = re.compile("(?<!\\S)\u0648?\u0627\u0644")
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af]")


class WordClass(IntFlag):
    ORDINARY = 1
    EVERYDAY = 2
    SENSITIVE = 4
    HOME = 8
    OUTING = 16
    """Worth listing even under an everyday heading, as a hotel is under `Travel & Transport`."""
    GENRE = 32
    """Of films, books or products."""


class Vocabulary:
    """Terms and their classes. The head of vocabulary.toml explains how a term is written."""

    def __init__(self, terms: Mapping[WordClass, Iterable[str]]) -> None:
        # By spelling. A space stands for the edge of a word, and two for the edge of the name.
        self._classes: dict[str, int] = defaultdict(int)
        for kind, own in terms.items():
            for term in own:
                for spelling in {*_spellings(term), *_spellings(term.translate(_UMLAUTS))}:
                    self._classes[spelling] |= kind.value
        self._stems = {it[:end] for it in self._classes for end in range(1, len(it) + 1)}

    def classes(self, category: str) -> int:
        """The `WordClass`s that a full name such as `Food > Café` has at any level, or 0."""
        found = 0
        for name in category.split(SUBCATEGORY_MARK):
            for kind in self._matches(name) or self._matches(_CAMEL_CASE.sub(" ", name)):
                found |= kind
        return found

    def _matches(self, name: str) -> list[int]:
        """A match that lies inside a longer one does not count."""
        text, found, covered = f"  {_folded(name)}  ", [], 0
        for start in range(len(text)):
            end, longest = start + 1, 0
            while end <= len(text) and text[start:end] in self._stems:
                longest = end if text[start:end] in self._classes else longest
                end += 1
            if longest and (reach := len(text[:longest].rstrip())) > covered:
                covered = reach
                found.append(self._classes[text[start:longest]])
        return found


@cache
def built_in() -> Vocabulary:
    languages = tomllib.loads((files(__package__) / "vocabulary.toml").read_text("utf-8"))
    terms: dict[WordClass, list[str]] = defaultdict(list)
    for language in languages.values():
        for name, text in language.items():
            terms[WordClass[name.upper()]] += text.split(",")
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
    text = unicodedata.normalize("NFKD", text).casefold()
    text = unicodedata.normalize("NFC", _OPTIONAL.sub("", text)).translate(_VARIANTS)
    text = "".join(it if unicodedata.category(it).startswith(_IN_WORDS) else " " for it in text)
    return " ".join(word for word in _ARABIC_ARTICLE.sub("", text).split() if word != "and")
