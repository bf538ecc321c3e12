"""Every error that graphrec raises on purpose. Each message names the cause and the cure."""


class GraphrecError(Exception):
    """The root of graphrec's errors."""


class InputError(GraphrecError):
    """A file, frame or argument cannot be used as given."""


class NotFoundError(InputError):
    """An id or a name is not in the graph or the model."""


class PathError(InputError):
    """A meta path is misspelt, does not fit the schema, or is too large to count."""


class MappingError(GraphrecError):
    """The mapping is invalid, or does not describe the graph."""


class DatabaseError(GraphrecError):
    """Neo4j refused or failed a request."""


class UnavailableError(DatabaseError):
    """Neo4j cannot be reached."""


class ModelError(GraphrecError):
    """A model is missing or damaged, or cannot be trained or used."""


class MissingExtraError(GraphrecError):
    """A feature needs an optional dependency."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(
            f"{feature} needs the '{extra}' extra. "
            f'In a clone of graphrec, run: pip install ".[{extra}]"'
        )
