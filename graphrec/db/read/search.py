"""Find users by a part of their id."""

from graphrec.db.client.cypher import template
from graphrec.db.read.reader import GraphReader


def users_holding(graph: GraphReader, text: str, most: int) -> list[str]:
    """Some ids that hold the text, in any case. `graph.reachable` tells who was forgotten."""
    schema = graph.schema
    query = template(
        "read/holding",
        node=schema.user.pattern("node"),
        id=schema.user.text_id("node"),
        condition=schema.reachable("node"),
    )
    return [id for (id,) in graph.runner.read(query, text=text, most=most, **schema.parameters())]
