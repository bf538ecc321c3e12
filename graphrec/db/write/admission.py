"""What a load may write of people who were forgotten: only what they have done since."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from graphrec.data.clock import zones_at
from graphrec.data.erasures import Erasures, earliest
from graphrec.db.client.cypher import template
from graphrec.db.client.runner import Run
from graphrec.db.mapping.parts import Node, User, value_of
from graphrec.db.read.reader import GraphReader
from graphrec.db.write.loading.nodes import by_id, require_unique
from graphrec.db.write.loading.places import stored_positions
from graphrec.inputs.tables import Tables
from graphrec.kernels.arrays import Bools, Texts


def admitted(graph: GraphReader, tables: Tables, *, dry_run: bool) -> Tables:
    """The tables without erased rows. Those who come back get their opt-outs before any visit."""
    if not (erasures := graph.erasures.current()):
        return tables
    kept: dict[str, Any] = {}
    refusing: set[str] = set()
    for name in ("checkins", "events"):
        if (table := getattr(tables, name)) is not None:
            user, users = _coded(table["user"])
            found = erasures.find(users)
            theirs, keep = table[found.erased[user]], ~found.erased[user]
            instants = earliest(theirs["kind"], theirs["seconds"], _zones(graph, tables, theirs))
            keep[~keep] = found.admits(user[~keep], instants)
            refusing.update(users[user[keep & found.opted_out[user]]])
            kept[name] = table[keep].reset_index(drop=True)
    if (friends := tables.friends) is not None:
        lost = _erased(erasures, friends["user"]) | _erased(erasures, friends["friend"])
        kept["friends"] = friends[~lost].reset_index(drop=True)
    if refusing and not dry_run:
        user_node = graph.schema.user
        require_unique(graph.runner, list[Node]([user_node]))
        add_users(graph.runner.write, user_node, sorted(refusing), opted_out=True)
    dropped = sum(len(getattr(tables, name)) - len(table) for name, table in kept.items())
    lines = [f"Rows left out because their people were forgotten: {dropped:,}."] if dropped else []
    return replace(tables, **kept, readings=tables.readings + lines)


def add_users(run: Run, user: User, keys: Sequence[str | int], *, opted_out: bool) -> None:
    """Create the users that are missing. Those that exist keep what they say."""
    blanks = {"user": by_id(user, "user", "key"), "opt_out": value_of("user", user.opt_out)}
    run(template("check_in/new_user", **blanks), keys=keys, opted_out=opted_out)


def _coded(column: "pd.Series[str]") -> tuple[Any, Texts]:
    codes, ids = pd.factorize(column)
    return codes, np.asarray(ids, dtype=object)


def _erased(erasures: Erasures, column: "pd.Series[str]") -> Bools:
    codes, users = _coded(column)
    return np.asarray(erasures.find(users).erased[codes])


def _zones(graph: GraphReader, tables: Tables, rows: pd.DataFrame) -> Texts:
    """The zone that training will read each row's local time in, or empty text."""
    zones = np.full(len(rows), "", dtype=object)
    if "poi" in rows and len(rows):
        codes, pois = _coded(rows["poi"])
        known = stored_positions(graph.runner, graph.schema, pois.tolist())
        if tables.pois is not None:
            known = tables.pois.set_index("poi")[["lat", "lon"]].dropna().combine_first(known)
        at = known.reindex(pois)
        zones = zones_at(at["lat"].to_numpy(), at["lon"].to_numpy())[codes]
    return np.where(zones == "", graph.schema.timezone or "", zones)
