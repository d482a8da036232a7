"""Stages of long work, announced through `logging` so that the caller decides how they look."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

log = logging.getLogger("embsim")
NOTABLE_SECONDS = 3.0


def status(message: str) -> None:
    """Say what is happening now. A terminal shows it beside a spinner; log files leave it out."""
    log.debug(message, extra={"status": True})


@contextmanager
def stage(title: str) -> Iterator[None]:
    """Show the stage while it runs, and log its time if it was long enough to be waited for."""
    status(title)
    started = time.perf_counter()
    yield
    seconds = time.perf_counter() - started
    timing = {"stage": title, "seconds": seconds}
    if seconds >= NOTABLE_SECONDS:
        log.info("%s: %.1f s", title, seconds, extra=timing)
    else:
        log.debug("%s: %.1f s", title, seconds, extra={**timing, "status": True})


class Countdown:
    """Says how many steps are done and how long the rest will take: always on a terminal, now and then in a log."""

    def __init__(self, title: str, total: int) -> None:
        self._title, self._total, self._done = title, total, 0
        self._started = time.perf_counter()
        self._next_log = self._started + 10

    def tick(self, steps: int = 1) -> None:
        self._done += steps
        now = time.perf_counter()
        left = timedelta(seconds=round((now - self._started) / self._done * (self._total - self._done)))
        message = f"{self._title} {self._done:,} of {self._total:,}, about {left} left"
        status(message)
        if now >= self._next_log and self._done < self._total:
            self._next_log = now + 30
            log.info(message)
