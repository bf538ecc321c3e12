"""What places and users are, as traits to share: a label, a word, a range or a district."""

import re

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from graphrec.data.attributes import Attribute, Labels
from graphrec.data.relations import POI
from graphrec.kernels.arrays import Floats
from graphrec.kernels.rows import Rows, pair_keys, strongest
from graphrec.signals.network import Network, inverse_power, scaled

HOURS = "opening hours"
_RANGES = 8
_WORDS_OF_A_LABEL = 4
_MOST_TRAITS, _MOST_COMBINED = 32, 8
_BLOCK_KM, _DISTRICTS_KM = 0.5, (1.5, 6.0)
_WORD = re.compile(r"[^\W\d]{3,}")
_SPAN = re.compile(r"(\d\d?):\d\d\s*-\s*(\d\d?):\d\d")


def trait_names(network: Network) -> list[str]:
    """The attributes, and `HOURS`, in which some places are alike and others are not."""
    count, names = len(network.snapshot.pois), [*network.snapshot.attributes[POI], HOURS]
    holders = {name: np.bincount(place_traits(network, name).columns) for name in names}
    return [name for name, own in holders.items() if ((own > 0) & (own < count)).any()]


def place_traits(network: Network, name: str) -> Rows:
    """POIs by the traits that one attribute gives them. A rarer trait weighs more."""

    def find() -> Rows:
        column = network.snapshot.attributes[POI].get(name)
        if column is None:
            return _weighed(_split(Labels.of([[it] for it in network.snapshot.places.hours]), True))
        if isinstance(column, Labels):
            return _weighed(_split(column, False) if _is_prose(column) else held(column))
        # Each number also holds the next range, so that close numbers are half alike.
        ranges = held(column, range_edges(column))
        width = ranges.shape[1]
        return _weighed(
            ranges @ sparse.diags_array([1.0, 1.0], offsets=[0, 1], shape=(width, width + 1))
        )

    return network.lasting.get(("traits", name), find)


def combined_traits(network: Network) -> Rows:
    """POIs by their rarest traits and categories, alone and within their district."""

    def find() -> Rows:
        parts = [as_matrix(place_traits(network, name)) for name in trait_names(network)]
        own = sparse.hstack([as_matrix(_weighed(network.categories)), *parts], format="csr")
        own = as_matrix(strongest(Rows.of(own), _MOST_COMBINED))
        everywhere = csr_array(np.ones((own.shape[0], 1)))
        local = [_within(own, network.points, km) for km in _DISTRICTS_KM]
        block = _within(everywhere, network.points, _BLOCK_KM)
        return _weighed(sparse.hstack([own, *local, block], format="csr"))

    return network.lasting.get("combined traits", find)


def range_edges(column: Attribute) -> Floats:
    """The lower ends of ranges that part the numbers about evenly. Labels have none."""
    if isinstance(column, Labels):
        return np.zeros(0)
    numbers = column[~np.isnan(column)]
    if len(distinct := np.unique(numbers)) <= _RANGES:
        return distinct[1:]
    return np.unique(np.quantile(numbers, np.arange(1, _RANGES) / _RANGES, method="higher"))


def held(column: Attribute, edges: Floats | None = None) -> csr_array:
    """Nodes by their labels, or by the range between `edges` that holds their number."""
    if isinstance(column, Labels):
        shape = len(column), len(column.values)
        return csr_array((np.ones(len(column.codes)), column.codes, column.starts), shape)
    assert edges is not None
    known = np.flatnonzero(~np.isnan(column))
    cells = known, np.searchsorted(edges, column[known], side="right")
    return csr_array((np.ones(len(known)), cells), (len(column), len(edges) + 1))


def as_matrix(traits: Rows) -> csr_array:
    return traits.matrix(int(traits.columns.max(initial=0)) + 1)


def _is_prose(column: Labels) -> bool:
    """Whether the values are descriptions, which have words in common but seldom all of them."""
    words = sum(len(value.split()) for value in column.values)
    distinct = len(column.values) / max(len(column.codes), 1)
    return distinct > (0.5 if words >= _WORDS_OF_A_LABEL * len(column.values) else 0.9)


def _split(column: Labels, are_hours: bool) -> csr_array:
    parts = _times if are_hours else lambda text: _WORD.findall(text.casefold())
    return held(column) @ held(Labels.of([parts(text) for text in column.values]))


def _times(hours: str) -> list[str]:
    """When a place opens and closes, to two hours."""
    spans = _SPAN.findall(hours.replace("24/7", "00:00-24:00"))
    return [f"{end} {int(hour) % 24 // 2}" for span in spans for end, hour in enumerate(span)]


def _within(traits: csr_array, points: Floats, km: float) -> csr_array:
    """Each trait once for each cell of a grid."""
    x, y, z = (np.nan_to_num(points // km).astype(np.int64) + (1 << 19)).T
    _, cell = np.unique(x << 40 | y << 20 | z, return_inverse=True)
    rows = Rows.of(traits)
    rows = rows.where(~np.isnan(points[rows.owners, 0]))
    _, pair = np.unique(pair_keys(cell[rows.owners], rows.columns), return_inverse=True)
    return as_matrix(Rows(rows.starts, pair, rows.values))


def _weighed(traits: csr_array) -> Rows:
    """Two places that share a trait which n places hold are n^-½ alike, less if they have many."""
    traits = csr_array(traits > 0, dtype=np.float32)
    holders = traits.sum(axis=0)
    rows = Rows.of(scaled(traits, columns=inverse_power(holders, 0.25) * (holders > 1)))
    rows = strongest(rows.where(rows.values > 0), _MOST_TRAITS)
    return rows.holding(rows.values / rows.lengths[rows.owners] ** 0.25)
