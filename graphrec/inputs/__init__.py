"""Files and frames in, checked tables out."""

from graphrec.data.clock import TimeKind
from graphrec.inputs.arguments import read_history, read_ids, read_position, read_time
from graphrec.inputs.parts import Input
from graphrec.inputs.presets import PRESETS
from graphrec.inputs.read import read_tables
from graphrec.inputs.tables import Tables

__all__ = [
    "PRESETS",
    "Input",
    "Tables",
    "TimeKind",
    "read_history",
    "read_ids",
    "read_position",
    "read_tables",
    "read_time",
]
