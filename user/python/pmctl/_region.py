# SPDX-License-Identifier: MIT
"""Marker regions."""

import ctypes
import errno
import functools
import inspect
import os
from typing import Any, Callable, TypeVar, cast

from ._library import Error, c_string, open_library

Function = TypeVar("Function", bound=Callable[..., Any])


@functools.lru_cache(maxsize=None)
def _markers() -> ctypes.CDLL:
    # PyDLL keeps the interpreter's lock. Waiting to get it back would be counted in the region.
    return open_library("libpmctl-marker.so.1", ctypes.PyDLL)


class region:
    """Names a `with` block, or each call of a decorated function, for `pmctl stat -m`.

    It does nothing in a program that is not being measured.
    """

    def __init__(self, name: str) -> None:
        if not isinstance(name, str):
            raise TypeError(f'a region needs a name, as in pmctl.region("solve"), not {name!r}')
        self.name = name
        self._name = c_string(name)

    def __enter__(self) -> None:
        self._check(_markers().pmctl_region_begin(self._name))

    def __exit__(self, *exception: object) -> None:
        self._check(_markers().pmctl_region_end(self._name))

    def __call__(self, function: Function) -> Function:
        # Calling one of these only makes an object, so the region would hold none of the work.
        if (inspect.isgeneratorfunction(function) or inspect.iscoroutinefunction(function)
                or inspect.isasyncgenfunction(function)):
            raise TypeError("a generator or coroutine does its work after the call has returned; "
                            "put `with pmctl.region(...)` around the code that drives it")

        @functools.wraps(function)
        def in_region(*arguments: Any, **keywords: Any) -> Any:
            with self:
                return function(*arguments, **keywords)

        return cast(Function, in_region)

    def _check(self, result: int) -> None:
        # A child that was forked inside the block has no region open, and that is no fault.
        if result and result != -errno.ENOENT:
            raise Error(-result, f"region {self.name!r}: {os.strerror(-result)}")
