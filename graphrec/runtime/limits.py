"""Limits that the command line, the Python API and the service share."""

import numbers

from graphrec.errors import InputError

MAX_K = 10_000


def checked_k(k: object) -> int:
    if isinstance(k, bool) or not isinstance(k, numbers.Integral) or not 1 <= int(k) <= MAX_K:
        raise InputError(f"k is {k!r}. Give a whole number from 1 to {MAX_K:,}.")
    return int(k)
