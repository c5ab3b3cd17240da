"""How long Ctrl-C can go unheard."""

import signal
import time
from contextlib import suppress

import numpy as np

from tests.stress.test_interrupts import CALLS

from .measure import report


def longest_wait():
    """the longest time between two chances to hear a signal, over 3 s of each slow call"""
    for name, (call, quick, slow) in CALLS.items():
        call(quick)
        heard = [time.perf_counter()]

        def hear(*_):
            heard.append(time.perf_counter())
            if heard[-1] - heard[0] > 3:
                signal.setitimer(signal.ITIMER_REAL, 0)
                raise KeyboardInterrupt

        signal.signal(signal.SIGALRM, hear)
        signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
        with suppress(KeyboardInterrupt):
            while True:
                call(slow)
        report(call=name, seconds=float(np.diff(heard).max()))


PARTS = [longest_wait]
