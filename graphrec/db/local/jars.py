"""The server's jars: listed with their SHA-256 in a lock, and kept in the user's cache."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import platformdirs

from graphrec.errors import DatabaseError, InputError
from graphrec.runtime.progress import SILENT, Progress

LOCKS = Path(__file__).parent / "locks"
RELEASES = ("5.26.30", "2026.08.1")
"""The releases that have a lock. The first is the default."""


def release(wanted: str) -> str:
    """The locked release that a version, or the start of one, stands for."""
    for version in RELEASES:
        if f"{version}.".startswith(f"{wanted}."):
            return version
    raise InputError(
        f"No lock for Neo4j {wanted}. Set GRAPHREC_NEO4J_VERSION to {' or '.join(RELEASES)}."
    )


def cache_folder() -> Path:
    cache = os.environ.get("GRAPHREC_CACHE") or platformdirs.user_cache_path("graphrec")
    return Path(cache).absolute() / "jars"


def fetch(lock: Path, progress: Progress = SILENT) -> list[Path]:
    """The jars of a lock, each checked, and downloaded if it is missing or damaged."""
    import pooch
    from jgo.constants import MAVEN_CENTRAL_URL

    pooch.get_logger().setLevel("WARNING")
    entries = [line.split() for line in lock.read_text().splitlines() if not line.startswith("#")]
    cache = cache_folder()
    store = pooch.create(
        cache,
        base_url=os.environ.get("GRAPHREC_MAVEN_URL") or MAVEN_CENTRAL_URL,
        registry={path: f"sha256:{digest}" for digest, path in entries},
        retry_if_failed=2,
    )
    missing = sum(not (cache / path).exists() for path in store.registry)
    shown = progress if missing else SILENT
    with shown.task("Downloading Neo4j", len(entries)) as advance, ThreadPoolExecutor(8) as pool:

        def fetch_one(path: str) -> Path:
            try:
                (cache / path).parent.mkdir(parents=True, exist_ok=True)
                store.fetch(path)
            except ValueError as error:
                raise DatabaseError(
                    f"The download of {path} does not match its checksum, so it was discarded. "
                    "Try again, or set GRAPHREC_MAVEN_URL to another Maven repository."
                ) from error
            except OSError as error:
                raise DatabaseError(
                    f"Cannot download {path} to {cache} ({error.strerror or type(error).__name__})."
                    " Check the network and the disk. GRAPHREC_MAVEN_URL names a Maven mirror, and "
                    "GRAPHREC_CACHE another folder."
                ) from error
            advance(1)
            return cache / path

        return list(pool.map(fetch_one, store.registry))
