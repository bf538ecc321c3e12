"""Start, find and stop the local server."""

import os
import re
import secrets
import shutil
import socket
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from filelock import FileLock
from neo4j.exceptions import DatabaseUnavailable

from graphrec.db.client.failures import NoAnswerError
from graphrec.db.client.login import Login
from graphrec.db.client.runner import Runner
from graphrec.db.local import jars, java
from graphrec.db.local.options import LOOPBACK, ServerOptions, configuration, java_arguments
from graphrec.errors import DatabaseError, InputError, UnavailableError
from graphrec.runtime.home import home as find_home
from graphrec.runtime.progress import SILENT, Progress

START_SECONDS = 600  # recovery after a crash replays the transaction log
PORT_ATTEMPTS = 3


@dataclass(frozen=True)
class ServerStatus:
    pid: int
    version: str
    login: Login
    password_file: Path
    browser_url: str | None


class LocalServer:
    """The Neo4j that lives in `<home>/neo4j`. It stays up until it is stopped."""

    def __init__(
        self, home: str | os.PathLike[str] | None = None, options: ServerOptions | None = None
    ) -> None:
        self.folder = find_home(home, create=False) / "neo4j"
        self.options = options or ServerOptions()
        self._conf = self.folder / "conf" / "neo4j.conf"
        self._password = self.folder / "password"
        self._version = self.folder / "version"
        self._never_ready = self.folder / "never-ready"

    def start(self, progress: Progress = SILENT) -> Login:
        """Start the server unless it runs, and wait until it answers."""
        find_home(self.folder.parent)
        find_home(self.folder).chmod(0o700)  # Neo4j's own files are readable by all
        with FileLock(self.folder / "lock"):
            version = self._choose_version()
            process = java.find(self.folder)
            if process and self.options.browser and not self._port("http"):
                progress.note("Restarting the local Neo4j to serve Neo4j Browser.")
                java.end(process)
                process = None
            if not (process and self._becomes_ready(process, is_new=self._never_ready.exists())):
                self._launch(version, progress)
                progress.note(
                    f"Started a local Neo4j {version} at {self._login().uri}. "
                    "It stays up until `graphrec db stop`."
                )
            self._never_ready.unlink(missing_ok=True)
            return self._login()

    def status(self) -> ServerStatus | None:
        """How to reach the server, or None if it is not running."""
        process = java.find(self.folder)
        if not process:
            return None
        http = self._port("http")
        browser_url = f"http://{LOOPBACK}:{http}/browser/" if http else None
        version = self._version.read_text()
        return ServerStatus(process.pid, version, self._login(), self._password, browser_url)

    def check(self, process: psutil.Process) -> None:
        """Raise `UnavailableError` unless the server that runs as `process` answers a query."""
        server = f"The local Neo4j, process {process.pid},"
        cure = "run `graphrec db stop`, and the next command starts it again."
        if java.is_paused(process):
            raise NoAnswerError(f"{server} is paused. Resume it, or {cure}")
        try:
            Runner.open(self._login(), outage_seconds=0).close()
        except UnavailableError as error:
            message = f"{server} does not answer. If it is not just starting or busy, {cure}"
            raise type(error)(message) from error.__cause__

    def stop(self) -> bool:
        """Stop the server, and say whether it was running."""
        process = java.find(self.folder)
        if process:
            java.end(process)
        return process is not None

    def _choose_version(self) -> str:
        wanted = self.options.version or os.environ.get("GRAPHREC_NEO4J_VERSION")
        if not self._version.exists() or self._never_ready.exists():
            return jars.release(wanted or jars.RELEASES[0])
        # A store that a newer series has opened cannot go back, so a home keeps its series.
        own = jars.release(self._version.read_text().partition(".")[0])
        if wanted and jars.release(wanted) != own:
            raise InputError(
                f"The database in {self.folder} belongs to Neo4j {own}. "
                "Unset GRAPHREC_NEO4J_VERSION, or set GRAPHREC_HOME to another folder."
            )
        return own

    def _launch(self, version: str, progress: Progress) -> None:
        java.program()  # without Java, there is no reason to download the jars
        class_path = self._class_path(version, progress)
        arguments = java_arguments(version, self.options)
        shown = [java.home_argument(self.folder), f"--config-dir={self._conf.parent}"]
        self._conf.parent.mkdir(exist_ok=True)
        java.write_private(self._version, version)
        with progress.task("Starting Neo4j"):
            for attempt in range(1, PORT_ATTEMPTS + 1):
                # The last port is kept if it is free, so that clients outlive a restart.
                bolt = _free_port(self._port("bolt") if attempt == 1 else None)
                http = _free_port(self._port("http")) if self.options.browser else None
                java.write_private(self._conf, configuration(version, self.options, bolt, http))
                if self._never_ready.exists() or not (self.folder / "data").exists():
                    self._initialise(class_path)
                (self.folder / "run" / "neo4j.pid").unlink(missing_ok=True)
                child = java.launch(self.folder, class_path, arguments, [*shown, "--console-mode"])
                if self._becomes_ready(psutil.Process(child.pid), is_new=True):
                    return
                if "Address already in use" not in self._log():  # taken since we chose it
                    break
        raise self._start_failure()

    def _class_path(self, version: str, progress: Progress) -> list[Path]:
        class_path = jars.fetch(self.options.lock or jars.LOCKS / f"{version}.lock", progress)
        if self.options.browser:
            class_path += jars.fetch(jars.LOCKS / "browser.lock", progress)
        if self.options.plugins:
            (self.folder / "plugins").mkdir(exist_ok=True)
            for jar in class_path:
                if jar.parents[2].match(self.options.plugins.replace(".", "/")):
                    shutil.copy(jar, self.folder / "plugins")
        return class_path

    def _initialise(self, class_path: list[Path]) -> None:
        """Begin from nothing: a first start that was cut short can leave a broken store."""
        self._never_ready.touch()
        shutil.rmtree(self.folder / "data", ignore_errors=True)
        password = secrets.token_hex(16)
        java.write_private(self._password, password)
        command = ["org.neo4j.cli.AdminTool", "dbms", "set-initial-password", password]
        if java.launch(self.folder, class_path, ["-XX:TieredStopAtLevel=1", *command]).wait():
            raise self._start_failure()

    def _becomes_ready(self, process: psutil.Process, *, is_new: bool) -> bool:
        """Wait until the server answers or has ended.

        One that never will answer is ended only if it `is_new`, so that nobody can be using it.
        """
        deadline = time.monotonic() + START_SECONDS
        while java.is_alive(process):
            try:
                self.check(process)
                return True
            except UnavailableError as error:
                # Once Neo4j is up, a database that has failed stays so. A busy server gets time.
                if isinstance(error.__cause__, DatabaseUnavailable) and "Started." in self._log():
                    deadline = min(deadline, time.monotonic() + 10)
                is_overdue = time.monotonic() > deadline
                if is_new and is_overdue:
                    java.end(process)
                elif not is_new and (is_overdue or isinstance(error, NoAnswerError)):
                    raise
            time.sleep(0.1)
        return False

    def _start_failure(self) -> DatabaseError:
        if "No space left on device" in self._log() or shutil.disk_usage(self.folder).free < 2**20:
            return DatabaseError(f"The disk that holds {self.folder} is full. Free some space.")
        return DatabaseError(
            f"The local Neo4j did not start. See why in {java.console_log(self.folder)} and "
            f"{self.folder / 'logs' / 'debug.log'}."
        )

    def _log(self) -> str:
        return java.console_log(self.folder).read_text(errors="replace")

    def _login(self) -> Login:
        if not self._password.exists():
            raise DatabaseError(
                f"{self._password} is missing. Restore it, or run `graphrec db stop`, delete "
                f"{self.folder} and load the data again."
            )
        uri = f"bolt://{LOOPBACK}:{self._port('bolt')}"
        return Login(uri, "neo4j", self._password.read_text().strip(), "neo4j")

    def _port(self, connector: str) -> int | None:
        settings = self._conf.read_text() if self._conf.exists() else ""
        match = re.search(rf"server\.{connector}\.listen_address=.*:(\d+)", settings)
        return int(match[1]) if match else None


def _free_port(preferred: int | None) -> int:
    if preferred:
        with suppress(OSError), socket.create_server((LOOPBACK, preferred)):
            return preferred
    with socket.create_server((LOOPBACK, 0)) as listener:
        return int(listener.getsockname()[1])
