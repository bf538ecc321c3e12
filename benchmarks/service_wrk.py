"""One run of wrk against a service on loopback."""

import math
import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

# The addresses are asked for in order. An answer from the wrong source is a failure.
SCRIPT = """
local requests, at = {}, 0
wrong = 0
local threads = {}
function setup(thread) table.insert(threads, thread) end
function init(arguments)
  expected = arguments[2]
  for address in io.lines(arguments[1]) do table.insert(requests, wrk.format("GET", address)) end
end
function request()
  at = at % #requests + 1
  return requests[at]
end
function response(status, headers)
  if headers["graphrec-degraded"] ~= expected then wrong = wrong + 1 end
end
function done(summary, latency)
  local errors = summary.errors
  local failed = errors.connect + errors.read + errors.write + errors.timeout
  print(string.format("figures %d %d %d %d", summary.requests, summary.duration,
    latency:percentile(99), failed + threads[1]:get("wrong")))
end
"""


class Run(NamedTuple):
    rate: float
    """Requests a second."""
    slowest: float
    """The 99th percentile, in seconds."""
    cpu: list[float]
    """Seconds for each request, by watched process."""


def wrk(port, addresses, clients, seconds, watched=(), degraded="false"):
    """Raises an error unless every request gets a live answer, or else every one a degraded one."""
    with tempfile.TemporaryDirectory() as folder:
        script, listed = Path(folder, "script.lua"), Path(folder, "addresses")
        script.write_text(SCRIPT)
        listed.write_text("\n".join(addresses))
        options = ["-t1", f"-c{clients}", f"-d{math.ceil(seconds)}", "--timeout=60", "-s", script]
        before = [_cpu_seconds(process) for process in watched]
        output = subprocess.check_output(
            ["wrk", *options, f"http://127.0.0.1:{port}", "--", listed, degraded], text=True
        )
    requests, micros, slowest, failed = map(int, re.search("figures (.*)", output)[1].split())
    if failed:
        raise RuntimeError(f"{failed} of {requests} failed, like {addresses[0]}:\n{output}")
    requests = requests or math.nan  # the run was too short to tell
    cpu = [(_cpu_seconds(it) - was) / requests for it, was in zip(watched, before, strict=True)]
    return Run(1e6 * requests / micros, slowest / 1e6, cpu)


def _cpu_seconds(process):
    return sum(sum(it.cpu_times()[:2]) for it in (process, *process.children(recursive=True)))
