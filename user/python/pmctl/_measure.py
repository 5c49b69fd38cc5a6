# SPDX-License-Identifier: MIT
"""Measuring the calling process, with no wrapper around it."""

import contextlib
import os
import threading
from ctypes import c_int32, c_void_p
from typing import List, Optional, Tuple, Union

from ._library import c_string, check, context, libpmctl
from ._rows import Row, is_total, take_rows

# How long a turn lasts, for groups that do not fit the hardware together.
_SLICE_NS = 100_000_000


class measure:
    """Counts what all threads of this process, and its new children, do in a `with` block.

    `groups` are names as for `pmctl stat -g`, and `events` is a list as for `-e`. With neither, it
    is the machine's default group. Index it with the name of a metric or event for that total.
    """

    def __init__(self, *groups: str, events: Optional[str] = None) -> None:
        self._groups = [c_string(group) for group in groups]
        self._events = None if events is None else c_string(events)
        self._rows: Optional[List[Row]] = None
        self._lock = threading.Lock()  # a context serves one thread at a time
        self._session = c_void_p()  # NULL unless it is counting

    def __enter__(self) -> "measure":
        if self._session:
            raise RuntimeError("this measurement has already begun")
        library = libpmctl()
        self._pid = os.getpid()
        with contextlib.ExitStack() as stack:
            ctx = self._ctx = stack.enter_context(context())
            session = c_void_p()
            check(ctx, library.pmctl_session_new(ctx, session))
            stack.callback(library.pmctl_session_free, session)
            for group in self._groups:
                check(ctx, library.pmctl_session_add_group(session, group))
            if self._events is not None:
                check(ctx, library.pmctl_session_add_events(session, self._events))
            check(ctx, library.pmctl_session_set_slice(session, _SLICE_NS))
            check(ctx, library.pmctl_session_attach(session, c_int32(self._pid), 1))

            # The thread is made first, so that making it is not counted.
            done = threading.Event()
            poller = threading.Thread(target=self._poll, args=(done,), name="pmctl", daemon=True)
            with self._lock:
                poller.start()
                stack.callback(self._stop_polling, poller, done)
                check(ctx, library.pmctl_session_start(session))
                self._session = session
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        # The counters, the lock and the thread are the parent's, if this child was forked inside.
        if os.getpid() != self._pid:
            return
        with self._cleanup:
            self._rows = self.rows

    def _poll(self, done: threading.Event) -> None:
        milliseconds = 0
        while not done.wait(milliseconds / 1000):
            with self._lock:
                milliseconds = libpmctl().pmctl_session_poll(self._session) if self._session else 0
            if milliseconds <= 0:
                return

    def _stop_polling(self, poller: threading.Thread, done: threading.Event) -> None:
        done.set()
        poller.join()
        with self._lock:
            self._session = c_void_p()

    @property
    def rows(self) -> List[Row]:
        """All rows, those of each domain too. Inside the block, of what was counted so far."""
        with self._lock:
            if self._session:
                result = c_void_p()
                check(self._ctx, libpmctl().pmctl_session_read(self._session, result))
                return take_rows(self._ctx, result, totals=False)
        if self._rows is None:
            raise RuntimeError("the measurement has not begun: use it in a `with` statement")
        return self._rows

    @property
    def totals(self) -> List[Row]:
        """One row for each group and name."""
        return [row for row in self.rows if is_total(row, merged=False)]

    def __getitem__(self, key: Union[str, Tuple[str, str]]) -> Row:
        """The total of `name`, or of `group, name`."""
        totals = self.totals
        found = [row for row in totals if key in (row.name, (row.group, row.name))]
        if not found:
            names = ", ".join(dict.fromkeys(row.name for row in totals))
            raise KeyError(f"no total is named {key!r}; there are {names}")
        if any(row.text != found[0].text for row in found):
            groups = ", ".join(row.group for row in found)
            raise KeyError(f"{key!r} differs between the groups {groups}; index with group, name")
        return found[0]
