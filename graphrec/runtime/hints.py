"""What a misspelt name may have meant."""

import difflib
from collections.abc import Iterable


def close_names(name: str, names: Iterable[str], cutoff: float = 0.6) -> list[str]:
    """The one or two closest, in any case."""
    folded = {other.casefold(): other for other in sorted(names)}
    close = difflib.get_close_matches(name[:200].casefold(), folded, n=2, cutoff=cutoff)
    return [folded[key] for key in close]


def near_matches(name: str, names: Iterable[str], cutoff: float = 0.6) -> str:
    """A hint to put after a name that was not found, or nothing."""
    close = close_names(name, names, cutoff)
    return f" (did you mean {' or '.join(map(repr, close))}?)" if close else ""
