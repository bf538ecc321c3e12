"""What both kinds of model do: rank the POIs of a pool for a block of users."""

from typing import NamedTuple, Protocol

from graphrec.arrays import Floats, Ints
from graphrec.ranking.candidates import Pool
from graphrec.ranking.query import Query
from graphrec.ranking.recipes import Recipe
from graphrec.ranking.rows import Rows


class Ranked(NamedTuple):
    """The lists of some of a query's users."""

    users: Ints
    lists: Rows
    """A row of POIs and scores for each of `users`, the best first."""
    recipes: tuple[Recipe, ...] = ()
    shares: Floats | None = None
    """[listed POIs, recipes]. With `base`, a row adds up to its score."""
    base: float = 0.0


class Engine(Protocol):
    def rank(self, query: Query, pool: Pool, k: int, shares: bool = False) -> list[Ranked]:
        """Lists for all users of the query, in one or more parts."""
