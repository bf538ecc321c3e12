"""`graphrec demo`."""

from datetime import timedelta
from typing import Annotated

import typer

import graphrec
from graphrec.cli.output import TerminalProgress, print_rows, tell
from graphrec.cli.train import tell_report

commands = typer.Typer()

_CASES = 4000
"""Enough for so small a city. The default would spend most of the time on repeat visits."""


@commands.command()
def demo(seed: Annotated[int, typer.Option(min=0, help="Chooses the city.")] = 0) -> None:
    """Generate a small synthetic city, then load, train, publish and show."""
    from graphrec.demo.warm_up import compiling

    with compiling():
        _show(seed)


def _show(seed: int) -> None:
    from graphrec.db.local.options import ServerOptions
    from graphrec.db.local.server import LocalServer
    from graphrec.db.mapping.schema import Schema
    from graphrec.demo import ATTRIBUTES, generate_city
    from graphrec.demo.mark import mark_synthetic
    from graphrec.runtime.home import home

    folder, progress = home() / ("demo" if seed == 0 else f"demo-{seed}"), TerminalProgress()
    checkins, pois, friends = generate_city(seed)
    tell(f"A synthetic city: {len(checkins):,} check-ins at {len(pois):,} made-up places.")
    server = LocalServer(folder, ServerOptions(short_lived=True))
    was_running = server.status() is not None
    try:
        tell("Starting the demo's own Neo4j. The first run downloads it, and compiles some loops.")
        with progress.task("Starting Neo4j"):
            login = server.start()
        mark_synthetic(folder)
        with graphrec.connect(login, mapping=Schema(), home=folder, progress=progress) as graph:
            graph.load(checkins=checkins, pois=pois, friends=friends, attributes=ATTRIBUTES)
            model = graphrec.train(graph, force=True, cases=_CASES)
            tell_report(model.report)
            published = graph.publish(model).recommended.relationships
            tell(f"The graph now holds {published:,} RECOMMENDED relationships.")
            user = checkins["user"].value_counts().index[len(model.users) // 4]
            evening = checkins["time"].max().normalize() + timedelta(days=1, hours=19)
            for title, context in (
                (f"New places for {user}", {}),
                (f"For {user} on {evening:%A at %H:%M}", {"at": evening, "revisits": True}),
            ):
                tell(f"\n{title}, in the synthetic city:")
                rows = model.recommend(user, 5, reasons=True, **context)
                print_rows(rows[["rank", "name", "score", "reason"]])
    finally:
        if not was_running:
            server.stop()
    tell(
        f"\nThe demo's database and model are in {folder}. To go on with them, set GRAPHREC_HOME "
        f"to that folder, and try: graphrec recommend {user} --explain, or graphrec serve"
    )
