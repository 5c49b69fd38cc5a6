# SPDX-License-Identifier: MIT
"""Finds pmctl's C libraries, and declares the part of pmctl.h that the package uses."""

import contextlib
import ctypes
import errno
import functools
import os
import shutil
from ctypes import POINTER, c_char_p, c_double, c_int, c_int32, c_size_t, c_uint32, c_void_p
from pathlib import Path
from typing import Any, Dict, Iterator, List, Tuple, Type, Union


class Error(OSError):
    """A failure of the C library. `strerror` is its message, and `errno` its code."""

    def __str__(self) -> str:
        return str(self.strerror)


class CRow(ctypes.Structure):
    """The beginning of struct pmctl_row, which only ever grows at its end."""

    _fields_ = [
        ("host", c_char_p), ("rank", c_int32), ("time_s", c_double), ("region", c_char_p),
        ("group", c_char_p), ("kind", c_int), ("name", c_char_p), ("scope", c_int),
        ("id", c_int32), ("stat", c_char_p), ("value", c_double), ("text", c_char_p),
        ("unit", c_char_p), ("status", c_int), ("coverage", c_double), ("note", c_char_p),
    ]


class CResultInfo(ctypes.Structure):
    """The beginning of struct pmctl_result_info."""

    _fields_ = [
        ("command", c_char_p), ("cpu_model", c_char_p), ("job", c_char_p), ("host", c_char_p),
        ("cpus", c_char_p), ("rank", c_int32), ("merged_ranks", c_uint32),
    ]


RowVisitor = ctypes.CFUNCTYPE(c_int, POINTER(CRow), c_void_p)

# Each function's result, and then its arguments.
_PROTOTYPES: Dict[str, Tuple[Any, ...]] = {
    "pmctl_open": (c_int, POINTER(c_void_p)),
    "pmctl_close": (None, c_void_p),
    "pmctl_error": (c_char_p, c_void_p),
    "pmctl_row_kind_name": (c_char_p, c_int),
    "pmctl_scope_name": (c_char_p, c_int),
    "pmctl_status_name": (c_char_p, c_int),
    "pmctl_result_load": (c_int, c_void_p, POINTER(c_char_p), c_size_t, POINTER(c_void_p)),
    "pmctl_result_info": (POINTER(CResultInfo), c_void_p),
    "pmctl_result_rows": (c_int, c_void_p, RowVisitor, c_void_p),
    "pmctl_result_free": (None, c_void_p),
    "pmctl_session_new": (c_int, c_void_p, POINTER(c_void_p)),
    "pmctl_session_free": (None, c_void_p),
    "pmctl_session_add_group": (c_int, c_void_p, c_char_p),
    "pmctl_session_add_events": (c_int, c_void_p, c_char_p),
    "pmctl_session_attach": (c_int, c_void_p, POINTER(c_int32), c_size_t),
    "pmctl_session_set_slice": (c_int, c_void_p, ctypes.c_uint64),
    "pmctl_session_start": (c_int, c_void_p),
    "pmctl_session_poll": (c_int, c_void_p),
    "pmctl_session_read": (c_int, c_void_p, POINTER(c_void_p)),
}


def _places(soname: str) -> Iterator[str]:
    """Beside this file, where `make install` leaves a link; then the loader's path; then the
    prefix of the pmctl command."""
    yield str(Path(__file__).with_name(soname))
    yield soname
    command = shutil.which("pmctl")
    if command:
        for directory in ("lib", "lib64"):
            yield str(Path(command).resolve().parent.parent / directory / soname)


def open_library(soname: str, loader: Type[ctypes.CDLL]) -> ctypes.CDLL:
    problems: List[str] = []
    for place in _places(soname):
        if place != soname and not os.path.exists(place):
            continue
        try:
            return loader(place)
        except OSError as error:
            problems.append(str(error))
    raise Error(errno.ELIBACC, "; ".join(problems) + ". Install pmctl, and put its bin directory "
                "in PATH or its lib directory in LD_LIBRARY_PATH.")


@functools.lru_cache(maxsize=None)
def libpmctl() -> ctypes.CDLL:
    library = open_library("libpmctl.so.1", ctypes.CDLL)
    for name, (result, *arguments) in _PROTOTYPES.items():
        try:
            function = getattr(library, name)
        except AttributeError as error:
            raise Error(errno.ELIBBAD, f"libpmctl is older than this package: {error}") from None
        function.restype = result
        function.argtypes = arguments
    return library


def c_string(text: Union[str, "os.PathLike[str]"]) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise ValueError(f"embedded null byte in {text!r}")
    return encoded


@contextlib.contextmanager
def context() -> Iterator[c_void_p]:
    """A struct pmctl."""
    ctx = c_void_p()
    if libpmctl().pmctl_open(ctx):
        raise MemoryError
    try:
        yield ctx
    finally:
        libpmctl().pmctl_close(ctx)


def check(ctx: c_void_p, result: int) -> int:
    """Turns a call's negative errno into an Error with the context's message."""
    if result < 0:
        raise Error(-result, os.fsdecode(libpmctl().pmctl_error(ctx)) or os.strerror(-result))
    return result
