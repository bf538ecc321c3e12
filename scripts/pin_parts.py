"""Record the fields of each stored part, after you have added a part or raised its version.

python scripts/pin_parts.py
"""

import json
from pathlib import Path

import graphrec.model
import graphrec.training.fit  # noqa: F401
from graphrec.signals.signal import BY_TAG
from graphrec.store.packing import PARTS, field_names

FILE = Path(__file__).parents[1] / "tests" / "pipeline" / "formats" / "parts.json"


def layout():
    signals = {
        kind: (f"signal:{tag}", kind.version)
        for tag, kind in BY_TAG.items()
        if kind.__module__.startswith("graphrec.")
    }
    stamps = (PARTS | signals).items()
    return {f"{tag} {version}": " ".join(field_names(kind)) for kind, (tag, version) in stamps}


if __name__ == "__main__":
    FILE.write_text(json.dumps(layout(), indent=0, sort_keys=True) + "\n")
