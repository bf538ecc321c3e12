"""Write a forecast into the graph, in place of the last one."""

import pandas as pd

from graphrec.db.read.reader import GraphReader
from graphrec.db.write.publishing.lists import ListCounts, ListKind, replace_lists


def publish_forecast(
    graph: GraphReader, pairs: pd.DataFrame, model: str, *, of_visits: bool
) -> ListCounts:
    """`pairs` holds `user, item` and then the properties to write, best first."""
    schema = graph.schema
    kind = ListKind(
        "forecast",
        schema.publish.forecast,
        schema.user,
        schema.poi if of_visits else schema.item,
        source_condition=schema.reachable("node"),
        target_condition=schema.servable("node") if of_visits else "true",
        parameters=schema.parameters(),
    )
    with graph.progress.task("Publishing the forecast"):
        return replace_lists(graph.runner, kind, [pairs], model)
