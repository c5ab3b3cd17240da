"""Timing and reporting shared by the benchmarks."""

import os
import subprocess
import sys
import time
from pathlib import Path


def data_folder():
    return Path(os.environ["REPSEL_DATA"])


def timed(work, repeats=1):
    """The shortest wall time of `repeats` calls, and the last call's result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def in_new_process(code, **environment):
    """What `code` prints when run by a new Python process."""
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, env=os.environ | environment, text=True).strip()


def peak_megabytes():
    """This process's largest resident size so far (Linux)."""
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def report(**fields):
    cells = (f"{k}={v:.4g}" if isinstance(v, float) else f"{k}={v}" for k, v in fields.items())
    print("  ".join(cells), flush=True)
