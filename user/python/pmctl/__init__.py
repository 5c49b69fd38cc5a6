# SPDX-License-Identifier: MIT
"""Count the joules, bytes and flops of Python code, and read pmctl's result files.

region() names a part of a program for `pmctl stat -m`, measure() counts without that wrapper, and
load() reads what pmctl has saved.
"""

from ._library import Error
from ._measure import measure
from ._region import region
from ._rows import Row, load

__all__ = ["Error", "Row", "load", "measure", "region"]
