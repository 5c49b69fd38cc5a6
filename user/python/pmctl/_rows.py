# SPDX-License-Identifier: MIT
"""The rows of a result."""

import errno
import math
import os
from ctypes import c_char_p, c_void_p
from typing import Any, List, NamedTuple, Optional, Union

from ._library import CRow, Error, RowVisitor, c_string, check, context, libpmctl


class Row(NamedTuple):
    """One value, with the columns of pmctl's CSV output."""

    host: str
    rank: Optional[int]
    time_s: float  # the end of a timeline's interval, else NaN
    region: str
    group: str
    kind: str  # "event", "metric" or "info"
    name: str
    scope: str  # "total", or the kind of domain
    id: Optional[int]  # of the domain
    stat: str  # empty for the value itself, else "min", "view", ...
    value: float  # NaN if there is none, or it is not a number
    unit: str
    status: str  # "ok", "estimated", ...
    coverage: float
    note: str  # codes, separated by spaces
    text: str  # the value as the CSV has it: a large count exactly, or an info row's words


def _convert(row: CRow) -> Row:
    library = libpmctl()
    return Row(
        host=os.fsdecode(row.host),
        rank=row.rank if row.rank >= 0 else None,
        time_s=row.time_s,
        region=os.fsdecode(row.region),
        group=os.fsdecode(row.group),
        kind=os.fsdecode(library.pmctl_row_kind_name(row.kind)),
        name=os.fsdecode(row.name),
        scope=os.fsdecode(library.pmctl_scope_name(row.scope)),
        id=row.id if row.id >= 0 else None,
        stat=os.fsdecode(row.stat),
        value=row.value,
        unit=os.fsdecode(row.unit),
        status=os.fsdecode(library.pmctl_status_name(row.status)),
        coverage=row.coverage,
        note=os.fsdecode(row.note),
        text=os.fsdecode(row.text),
    )


def is_total(row: Row, merged: bool) -> bool:
    """Whether it is the one value of a quantity for the whole run or job, or for a region."""
    if row.scope != "total" or row.stat or not math.isnan(row.time_s):
        return False
    if row.kind == "info" and row.text and math.isnan(row.value):
        return False
    return not merged or (not row.host and row.rank is None)


def take_rows(ctx: c_void_p, result: c_void_p, totals: bool) -> List[Row]:
    """The rows of a struct pmctl_result, which this frees."""
    library = libpmctl()
    merged = library.pmctl_result_info(result).contents.merged_ranks > 0
    rows: List[Row] = []
    raised: List[BaseException] = []

    def visit(pointer: Any, _data: object) -> int:
        # ctypes would print an exception, such as KeyboardInterrupt, and go on without the row.
        try:
            row = _convert(pointer.contents)
            if not totals or is_total(row, merged):
                rows.append(row)
        except BaseException as error:
            raised.append(error)
        return len(raised)

    try:
        check(ctx, library.pmctl_result_rows(result, RowVisitor(visit), None))
    finally:
        library.pmctl_result_free(result)
    if raised:
        raise raised[0]
    return rows


def load(path: Union[str, "os.PathLike[str]"], *more: Union[str, "os.PathLike[str]"],
         totals: bool = False) -> List[Row]:
    """The rows of a result file, as `pmctl report` gives them. Several are merged as ranks.

    With `totals`, each quantity has one row for the whole run or job, and one for each region.
    """
    paths = [c_string(each) for each in (path, *more)]
    result = c_void_p()
    with context() as ctx:
        check(ctx, libpmctl().pmctl_result_load(ctx, (c_char_p * len(paths))(*paths), len(paths),
                                                result))
        rows = take_rows(ctx, result, totals)
    # `pmctl report` shows those side by side, but a row has no column to tell them apart.
    if not rows and any(os.path.isdir(each) for each in paths):
        raise Error(errno.EINVAL, f"{os.fspath(path)} holds several jobs; load each by itself")
    return rows
