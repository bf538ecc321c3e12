"""Which mapping holds when none is named, and whether it is a mapping of this graph at all."""

from pathlib import Path

from pydantic import ValidationError

from graphrec.db.client.cypher import template
from graphrec.db.client.runner import Runner
from graphrec.db.mapping.parts import TimedHop
from graphrec.db.mapping.schema import MAPPING_FILE, Schema
from graphrec.errors import MappingError
from graphrec.runtime.progress import Progress
from graphrec.store import kept
from graphrec.store.report import Report

_CURE = f"Run the command in the folder that holds your {MAPPING_FILE}, or name it with --mapping."


def written_mapping(file: str | Path | None) -> Schema | None:
    """The mapping in the named file, or else in graphrec.toml, if that is present."""
    return Schema.read(file) if file is not None or MAPPING_FILE.exists() else None


def mapping_for(runner: Runner, written: Schema | None, home: Path, progress: Progress) -> Schema:
    """A written mapping wins. Next comes that of the home's latest model of this database."""
    report = kept.latest_report(home, runner.database_id)
    if report is None:
        return written or Schema()
    schema = written or trained_mapping(report, progress)
    # A model was trained here, so there were visits. If none can be seen, the mapping is wrong.
    check_describes(runner, schema, visits=True)
    return schema


def trained_mapping(report: Report | None, progress: Progress) -> Schema:
    """The mapping in a model's report. Models of 0.2.0 have none, and get the default."""
    if report is None:
        return Schema()
    try:
        schema = Schema.model_validate(report.mapping or {})
    except ValidationError as error:
        raise MappingError(f"The mapping in model {report.id} is invalid. {_CURE}") from error
    if schema.model_fields_set:
        progress.note(f"There is no {MAPPING_FILE} here, so model {report.id}'s mapping holds.")
    return schema


def check_describes(runner: Runner, schema: Schema, *, visits: bool) -> None:
    """Refuse a mapping that finds no user, or no user's visit, in a graph that has activity.

    It asks far less than training does, so that a trifle in the mapping never stops `forget`.
    """
    summaries, names = schema.summaries, schema.publish
    inactive = {summaries.in_area, summaries.active_in, summaries.busy_in}
    inactive |= {names.recommended, names.similar, names.forecast}
    for hop in (schema.categories, *schema.stored_hops()):
        if not isinstance(hop, TimedHop):
            inactive.update(hop.types())
    [(_, types)] = runner.read(template("read/names"))
    user, has_id = schema.user.pattern("user"), f"{schema.user.key('user')} IS NOT NULL"
    patterns = [hop.pattern(user, "", schema.poi.pattern()) for hop in schema.visits]
    patterns += [hop.pattern(user, "", schema.item.pattern()) for hop in schema.events]
    patterns = patterns if visits else [user]
    queries = (template("read/any", pattern=it, condition=has_id) for it in patterns)
    if set(types) - inactive and not any(runner.read(query)[0][0] for query in queries):
        mapping = "The mapping" if schema.model_fields_set else "The default mapping"
        raise MappingError(
            f"{mapping} does not describe this graph: nothing matches "
            f"{patterns[0].replace('`', '')} with user.{schema.user.id}. {_CURE}"
        )
