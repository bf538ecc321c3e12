"""Where a Neo4j server is, and how to log in to it."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Login:
    uri: str
    username: str = "neo4j"
    password: str | None = field(default=None, repr=False)
    """None for a server that asks for no login."""
    database: str | None = None
    """None for the user's home database."""

    @property
    def auth(self) -> tuple[str, str] | None:
        return None if self.password is None else (self.username, self.password)

    def environment(self) -> dict[str, str]:
        """The variables that name this server to another process."""
        values = {
            "NEO4J_URI": self.uri,
            "NEO4J_USERNAME": self.username,
            "NEO4J_PASSWORD": self.password,
            "NEO4J_DATABASE": self.database,
        }
        return {name: value for name, value in values.items() if value is not None}
