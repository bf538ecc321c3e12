"""Run a command from a cold start, and measure its time and its peak memory."""

import os
import subprocess
import sys
import time

GRAPHREC = (sys.executable, "-m", "graphrec")


def measured(*command):
    """Seconds, and MB. A small process starts the command, whose peak begins at its parent's."""
    starter = [sys.executable, __file__, *map(str, command)]
    told = subprocess.run(starter, stdout=subprocess.PIPE, check=True).stdout
    return tuple(map(float, told.split()))


def use_home(home):
    """From now on, commands use this home and its local server."""
    for name in [name for name in os.environ if name.startswith("NEO4J_")]:
        del os.environ[name]
    os.environ["GRAPHREC_HOME"] = str(home)


if __name__ == "__main__":
    started = time.perf_counter()
    process = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    print(time.perf_counter() - started, usage.ru_maxrss / 1024)
    sys.exit(os.waitstatus_to_exitcode(status))
