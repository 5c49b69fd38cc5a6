# SPDX-License-Identifier: MIT
"""Compares the rows of a scenario's results with the truth."""

import math
import statistics
from collections import defaultdict

from truth import JOB, TOTAL, Range

# Markers read the CPU's own clock, and RAPL moves once a millisecond.
CLOCK_ERROR = 0.005
SECONDS_ERROR = 0.002
# A thread's view is ok if it covers 99% of the time, and is scaled up by the rest.
VIEW_ERROR = 0.011
# How close shares without the module must come to the truth, where power is steady.
ESTIMATE_ERROR = 0.02
# An energy counter that stands still for this long is dead.
DEAD_AFTER_S = 1
# Values with these notes are scaled up, which is right only for steady rates.
EXTRAPOLATED = {"time-sliced", "thread-view"}


class Row:
    def __init__(self, members):
        self.__dict__.update(members)
        self.notes = set(self.note.split())
        self.section = (self.region, self.group)
        self.place = (self.scope, self.id)

    def __str__(self):
        words = ["job" if self.rank is JOB else f"rank {self.rank}", self.region, self.group,
                 self.name, self.scope, self.id, self.stat, "=", self.value, self.status, self.note]
        return " ".join(str(word) for word in words if word not in ("", None))


class Judge:
    def __init__(self, scenario, truth):
        self.scenario, self.truth = scenario, truth
        self.events = {event.name: event for event in scenario.events}
        self.findings = []
        self.compared = 0

    def find(self, kind, row, text):
        self.findings.append(f"{kind}: {row}; {text}")

    def is_shared(self, name):
        """Whether several ranks may count one and the same amount of that."""
        event = self.events.get(name)
        if event:
            return event.scope != "thread" or self.truth.counts_cpus(event)
        return name in ("Energy", "Power")

    # What a row should hold

    def amount(self, table, row, name, place=None):
        key = (row.rank, *row.section, name, place or row.place)
        truth = table.get(key, Range())
        if name == "time":
            slack = truth.high * CLOCK_ERROR + SECONDS_ERROR
            if row.rank is JOB and self.scenario.marked:
                # While a rank's marker reads counters, it takes a part of the others' time, and
                # its own has not yet begun.
                ranks = [table.get((rank, *key[1:]), Range()) for rank in self.ranks_in(row)]
                slack += sum(rank.high - rank.low for rank in ranks)
            # Groups that take turns each have their own part of the time. And a rank that counts
            # through its threads adds no time to a domain of its mask where none of them ran.
            unvisited = self.scenario.access == "user" and self.scenario.mode != "regions" and \
                row.rank is JOB and key[4] != TOTAL
            low = 0 if self.took_turns(row) or unvisited else truth.low - slack
            return Range(max(low, 0), truth.high + slack)

        event, error = self.events.get(name), 1e-9
        if event in self.scenario.shared:
            error += self.scenario.views * VIEW_ERROR
            if self.scenario.steady:
                seconds = max(self.truth.shares[(*key[:3], "time", key[4])].high, SECONDS_ERROR)
                error += CLOCK_ERROR + SECONDS_ERROR / seconds
        return truth.widened(error)

    def expected(self, row, place=None, whole=False):
        whole = whole or row.stat in ("view", "raw") or "whole-domain" in row.notes
        table = self.truth.views if whole else self.truth.shares
        if row.kind != "metric":
            return self.amount(table, row, row.name, place)
        energy = sum((self.amount(table, row, event.name) * (event.joules / event.unit)
                      for event in self.scenario.energy_of(row.group)), Range())
        if row.name == "Energy":
            return energy
        time = self.amount(table, row, "time")
        return Range(energy.low / time.high, energy.high / time.low if time.low else math.inf)

    def took_turns(self, row):
        return len(self.scenario.groups) > 1 and not self.scenario.marked

    def may_be_dead(self, row, margin):
        """Whether an energy counter of the row stood still for a second, give or take a margin."""
        events = [self.events[row.name]] if row.name in self.events else []
        if row.kind == "metric":
            events = self.scenario.energy_of(row.group)
        end = "high" if margin < 0 else "low"
        other = "low" if margin < 0 else "high"
        for event in set(events) & set(self.scenario.machine.energy):
            for domain in range(self.scenario.machine.domains):
                place = (event.scope, domain)
                if row.place not in (place, TOTAL):
                    continue
                for rank in range(self.scenario.ranks) if row.rank is JOB else [row.rank]:
                    time, energy = (self.truth.views.get((rank, *row.section, name, place), Range())
                                    for name in ("time", event.name))
                    if getattr(time, end) > DEAD_AFTER_S + margin and not getattr(energy, other):
                        return True
        return False

    def excuse(self, row):
        """Whether the row may be other than ok."""
        scenario = self.scenario
        if scenario.trouble not in ("", "wrap") or scenario.grouping == "too many events":
            return True
        if scenario.access == "user" and scenario.target == "-c":
            return True
        # The kinds of core are read one after another, which can be 1% of a short region.
        if scenario.machine.atoms and scenario.mode == "regions" and \
                row.notes == {"gap"} and row.coverage > 0.9:
            return True
        if not self.is_shared(row.name):
            return False
        if scenario.access == "user" or self.may_be_dead(row, -0.1):
            return True
        return scenario.splits_by_time and row.section in self.truth.contested

    # The rules

    def check_value(self, row):
        if row.scope == "thread":
            self.check_thread(row)
            return
        truth = self.expected(row)
        if row.status == "ok":
            self.compared += 1
            if row.value not in truth:
                self.find("wrong", row, f"the truth is {truth}")
            elif self.may_be_dead(row, 0.1) and not self.took_turns(row):
                self.find("dead", row, "an energy counter stood still for over a second")
        elif row.status == "partial":
            self.check_partial(row, truth)
        elif self.is_steady_estimate(row):
            self.compared += 1
            if row.value not in truth.widened(ESTIMATE_ERROR):
                self.find("far off", row, f"the truth is {truth}")

    def check_partial(self, row, truth):
        scaled = row.stat != "raw" and row.notes & EXTRAPOLATED
        # Shares that are split by time suit steady power only.
        guessed = self.is_shared(row.name) and self.scenario.splits_by_time and \
            row.section in self.truth.contested and (row.rank is JOB or not row.stat)
        if row.name == "Power" or scaled or guessed:
            return
        self.compared += 1
        if row.value > truth.high:
            self.find("too much", row, f"the truth is {truth}")

    def is_steady_estimate(self, row):
        """Whether it is a job's energy that has to be near the truth although it is not ok."""
        scenario = self.scenario
        return scenario.steady and not scenario.trouble and row.rank is JOB and not row.stat and \
            row.name == "Energy" and (row.coverage or 0) > 0.9

    def check_thread(self, row):
        """pmctl numbers threads in its own way, so the row has to suit one of them."""
        if row.status != "ok" or row.name == "time":
            return
        actors = self.scenario.actors[row.rank]
        truths = [self.expected(row, ("thread", actor)) for actor in actors]
        if self.scenario.mode != "regions":
            truths = [self.expected(row, TOTAL)]
        self.compared += 1
        if not any(row.value in truth for truth in truths):
            self.find("wrong", row, "the threads have " + ", ".join(map(str, truths)))

    def check_statistic(self, row, value):
        """min and max are the bounds of an estimate, or else, like mean, the spread over ranks."""
        if value.status == "estimated" and "overlapping-views" in value.notes:
            truth = self.expected(value)
            if value.notes & EXTRAPOLATED and not self.is_steady_estimate(value):
                return
            self.compared += 1
            if row.stat == "max" and row.name != "Power" and row.value < truth.low:
                self.find("no bound", row, f"the truth is {truth}")
            return
        if row.status != "ok":
            return
        truths = [self.expected(Row({**vars(row), "rank": rank})) for rank in self.ranks_in(row)]
        summary = {"min": min, "mean": statistics.mean, "max": max}[row.stat]
        truth = Range(summary(each.low for each in truths), summary(each.high for each in truths))
        self.compared += 1
        if row.value not in truth:
            self.find("wrong", row, f"the truth is {truth}")

    def ranks_in(self, row):
        return [rank for rank in range(self.scenario.ranks)
                if (rank, *row.section, "time", TOTAL) in self.truth.shares]

    def check_all_ok(self, rows, rank):
        """Flagging everything, or printing nothing, must not pass."""
        totals = {(row.section, row.name): row for row in rows
                  if row.rank == rank and row.place == TOTAL and not row.stat}
        for section in {key[1:3] for key in self.truth.shares if key[0] == rank}:
            names = [event.name for event in self.scenario.groups[section[1]]]
            names += ["Energy", "Power"] * bool(self.scenario.machine.energy)
            for name in names + ["time"] + ["calls"] * self.scenario.marked:
                row = totals.get((section, name))
                if not row and self.scenario.trouble != "kill":
                    self.find("missing", " ".join([*section, name]), f"rank {rank} has no total")
                elif row and row.status != "ok" and not self.excuse(row):
                    self.find("not ok", row, "nothing disturbed it")

    def check_sum_of_ranks(self, rows):
        values = defaultdict(list)
        for row in rows:
            if row.kind == "event" and row.place == TOTAL and not row.stat:
                values[row.section, row.name].append(row)
        for same in values.values():
            if any(row.value is None or row.status == "partial" for row in same):
                continue
            if not self.scenario.steady and any(row.notes & EXTRAPOLATED and row.status != "ok"
                                                for row in same):
                continue
            added = sum(row.value for row in same if row.rank is not JOB)
            for row in same:
                if row.rank is JOB and not math.isclose(added, row.value, rel_tol=0.01):
                    self.find("no sum", row, f"the ranks add up to {added}")

    def check_timeline(self, rows):
        series = defaultdict(list)
        for row in rows:
            if row.name in self.events and row.place == TOTAL and not row.stat:
                series[row.section, row.name].append(row)
        for intervals in series.values():
            counted = [row for row in intervals if row.status == "ok"]
            truth, added = self.expected(intervals[0]), sum(row.value for row in counted)
            whole = counted == intervals and self.scenario.trouble != "kill" and \
                not self.took_turns(intervals[0])
            self.compared += 1
            if added > truth.high or (whole and added < truth.low):
                self.find("wrong intervals", intervals[0],
                          f"those that are ok add up to {added}, and the truth is {truth}")

    def check_rows(self, rows):
        values = {}
        for row in rows:
            if row.name not in (*self.events, "Energy", "Power", "time", "calls"):
                continue
            if row.stat not in ("", "view", "raw", "min", "mean", "max"):
                continue
            key = (row.rank, row.section, row.name, row.place)
            if not row.stat:
                values[key] = row
            if row.value is None:
                if row.status == "ok":
                    self.find("wrong", row, "it has no value")
            elif row.stat in ("min", "mean", "max"):
                self.check_statistic(row, values[key])
            else:
                self.check_value(row)

    def check_rank(self, rank, document):
        """The document is a rank's result, as pmctl report prints it."""
        def rows_of(record):
            return [Row({**members, "rank": rank}) for members in record["rows"]]

        self.check_rows(rows_of(document))
        self.check_all_ok(rows_of(document), rank)
        self.check_timeline([row for record in document.get("intervals", [])
                             for row in rows_of(record)])

    def check_job(self, document):
        rows = [Row(members) for members in document["rows"]]
        self.check_rows(rows)
        self.check_all_ok(rows, JOB)
        self.check_sum_of_ranks(rows)
