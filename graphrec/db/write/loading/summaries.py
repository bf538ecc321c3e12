"""What follows from the check-ins, stored for analysts: slots, and counts per slot."""

from collections.abc import Iterable, Sequence

from graphrec.data.clock import zones_at
from graphrec.data.slots import slot_table
from graphrec.db.client.batches import in_batches
from graphrec.db.client.cypher import quote, template
from graphrec.db.client.runner import Run, Runner
from graphrec.db.mapping import time_expressions
from graphrec.db.mapping.parts import Node, value_of
from graphrec.db.mapping.schema import Schema
from graphrec.db.write.loading.nodes import by_id, lock, merge_nodes
from graphrec.db.write.loading.places import stored_positions
from graphrec.runtime.progress import Progress

NODES_PER_BATCH = 2_000


def refresh(
    runner: Runner,
    schema: Schema,
    progress: Progress,
    *,
    users: Iterable[str],
    pois: Iterable[str],
    moved: Iterable[str],
) -> None:
    """Recount these users and places, after finding the slots at `moved` places again."""
    if not schema.visits[0].slot:
        return
    moved = sorted(moved)
    users = sorted({*users, *_reslot(runner, schema, moved)})
    pois = sorted({*pois, *moved})
    if not (users or pois):
        return
    merge_nodes(runner, schema.summaries.slot, sorted(schema.slots))
    with progress.task("Counting time slots", len(users) + len(pois)) as advance:

        def recount_all(node: Node, ids: list[str]) -> None:
            def work(rows: slice) -> None:
                runner.transaction(lambda run: recount(run, schema, node, ids[rows]))
                advance(len(ids[rows]))

            in_batches(work, len(ids), rows=NODES_PER_BATCH)

        recount_all(schema.user, users)
        recount_all(schema.poi, pois)


def refresh_all(runner: Runner, schema: Schema, progress: Progress) -> None:
    """For after a load that was cut short, since nobody knows what it had changed."""
    query = template("load/all_ids", node=schema.poi.pattern("node"), key=schema.poi.key("node"))
    pois = [poi for (poi,) in runner.read(query)]
    refresh(runner, schema, progress, users=(), pois=(), moved=pois)


def recount(run: Run, schema: Schema, node: Node, ids: Sequence[str]) -> None:
    """Make the counts per slot of some users, or some places, agree with their check-ins."""
    hop, summaries, of_users = schema.visits[0], schema.summaries, node is schema.user
    lock(run, node, ids)
    query = template(
        "load/recount",
        node=by_id(node, "node", "id"),
        visit=hop.pattern("(node)", "visit", "()")
        if of_users
        else hop.pattern("()", "visit", "(node)"),
        slot=value_of("visit", hop.slot),
        repeats=hop.repeats("visit"),
        type=quote(summaries.active_in if of_users else summaries.busy_in),
        count=quote(summaries.count),
        any_slot=summaries.slot.pattern("slot"),
        slot_name=summaries.slot.key("slot"),
        named_slot=by_id(summaries.slot, "slot", "pair[0]"),
    )
    run(query, ids=ids)


def count_one(run: Run, schema: Schema, user: str, poi: str, slot: str) -> None:
    """Count one new check-in. Recounting would cost as much as the place is popular."""
    summaries = schema.summaries
    lock(run, schema.poi, [poi])
    query = template(
        "check_in/count",
        user=by_id(schema.user, "user", "$user"),
        poi=by_id(schema.poi, "poi", "$poi"),
        slot=by_id(summaries.slot, "slot", "$slot"),
        active_in=quote(summaries.active_in),
        busy_in=quote(summaries.busy_in),
        count=quote(summaries.count),
    )
    run(query, user=user, poi=poi, slot=slot)


def _reslot(runner: Runner, schema: Schema, pois: list[str]) -> set[str]:
    """Set the slot of each check-in at these places, and return the users who made them."""
    hop, (names, slot_of_hour) = schema.visits[0], slot_table(schema.slots)
    blanks = {
        "poi": by_id(schema.poi, "poi", "$ids[row]"),
        "visit": hop.pattern(schema.user.pattern("user"), "visit", "(poi)"),
        "user_key": schema.user.key("user"),
        "time": value_of("visit", hop.time),
        "clock": time_expressions.wall_clock("time", "$zones[row]"),
        "new_slot": f"$slots[{time_expressions.hour_of_week('clock')}]",
        "slot": value_of("visit", hop.slot),
    }
    slots = [(*names, None)[code] for code in slot_of_hour]
    positions = stored_positions(runner, schema, pois)
    ids = positions.index.tolist()
    zones = zones_at(positions["lat"].to_numpy(), positions["lon"].to_numpy())
    zones_or_default = [zone or schema.timezone for zone in zones]

    def work(rows: slice) -> list[str]:
        query = template("load/reslot", **blanks)
        runner.write(query, ids=ids[rows], zones=zones_or_default[rows], slots=slots)
        visitors: list[str] = runner.read(template("load/visitors", **blanks), ids=ids[rows])[0][0]
        return visitors

    return {user for page in in_batches(work, len(ids), rows=NODES_PER_BATCH) for user in page}
