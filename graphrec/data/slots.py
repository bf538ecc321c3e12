"""Time slots: named parts of the week, by the clock at the place."""

from collections.abc import Mapping
from typing import Annotated, Literal, get_args

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from graphrec.data.snapshot import NO_VALUE
from graphrec.kernels.arrays import Ints

Day = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
DAYS: tuple[Day, ...] = get_args(Day)
Hour = Annotated[int, Field(ge=0, le=24)]


class Slot(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    days: tuple[Day, ...] = DAYS
    hours: tuple[Hour, Hour]
    """From and until. `[22, 4]` runs past midnight, into the following day."""


DEFAULT_SLOTS = {
    f"{part_of_week}_{part_of_day}": Slot(days=days, hours=(6 * quarter, 6 * quarter + 6))
    for part_of_week, days in (("weekday", DAYS[:5]), ("weekend", DAYS[5:]))
    for quarter, part_of_day in enumerate(("night", "morning", "afternoon", "evening"))
}


def slot_table(slots: Mapping[str, Slot]) -> tuple[tuple[str, ...], Ints]:
    """The slots' names in text order, and the code of each hour from Monday 00:00."""
    names = tuple(sorted(slots))
    slot_of_hour = np.full(7 * 24, NO_VALUE, dtype=np.int32)
    for code, name in enumerate(names):
        start, end = slots[name].hours
        for day in set(slots[name].days):
            hours = np.arange(start, end if end > start else end + 24) + 24 * DAYS.index(day)
            taken = slot_of_hour.take(hours, mode="wrap").max(initial=NO_VALUE)
            if taken != NO_VALUE:
                raise ValueError(f"the slots {names[taken]!r} and {name!r} overlap")
            slot_of_hour.put(hours, code, mode="wrap")
    return names, slot_of_hour
