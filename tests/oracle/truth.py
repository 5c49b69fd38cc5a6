# SPDX-License-Identifier: MIT
"""Works out what a scenario's counters should show, from its script and the time of each step.

The truth is a range. It is a single number where all counts were added at known points of the
script, and wider for time and steady power: a region begins somewhere within its step.
"""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass

from scenario import CONDUCTOR, DELAY_S, TEAM_REGION, rank_of

JOB = None  # in place of a rank
TOTAL = ("total", None)


@dataclass(frozen=True)
class Range:
    low: float = 0
    high: float = 0

    def __add__(self, other):
        return Range(self.low + other.low, self.high + other.high)

    def __mul__(self, factor):
        return Range(self.low * factor, self.high * factor)

    def __contains__(self, value):
        return self.low <= value <= self.high

    def widened(self, part):
        return Range(self.low * (1 - part), self.high * (1 + part))

    def __str__(self):
        if math.isclose(self.low, self.high, rel_tol=1e-8):
            return f"{(self.low + self.high) / 2:.12g}"
        return f"{self.low:.6g} to {self.high:.6g}"


@dataclass(frozen=True)
class Span:
    """A thread inside a region, or a whole rank inside a region or its run."""
    rank: int
    region: str
    group: str
    actors: frozenset  # whose work it counts
    cpus: frozenset  # a thread has not left these, and a whole run measures them
    visited: frozenset  # where its actors may have been
    certain: bool  # if not, it may not have begun yet, or may be over


class Truth:
    """Its tables are keyed by (rank or JOB, region, group, name, (scope, id))."""

    def __init__(self, scenario, times):
        self.scenario, self.machine = scenario, scenario.machine
        self.shares = defaultdict(Range)  # what the value is, and sums to the job's over ranks
        self.views = defaultdict(Range)  # the same with whole domains for a rank
        self.contested = set()  # the (region, group) in which ranks were in one domain at once
        self.cut_off = set()  # ranks that closed their counters: the others may get their share
        self.rates = []
        self.running = {}  # for each rank that was launched: whether it is certainly measured
        self.earliest = {}  # for each rank: when its counting may have begun
        self.turns = Counter()  # each rank's calls of pmctl_marker_next_group()
        self.depth = Counter()
        self.affinity = {}
        self.open = {}  # for each (actor, region): its group, and where it began
        self.visited = defaultdict(frozenset)  # by (actor, region), and by (rank, "")

        self.now = times[0][0]
        for step, (start, end) in zip(scenario.steps, times):
            waited, self.now = start - self.now, end
            before = self.spans()
            self.pass_time(before, before, waited)
            self.perform(step, start, before)
            self.pass_time(before, self.spans(), end - start)

    # Who is inside what

    def spans(self):
        scenario = self.scenario
        if not scenario.marked:
            return {Span(rank, "", group, frozenset(scenario.actors[rank]), scenario.masks[rank],
                         self.visited[rank, ""], certain)
                    for rank, certain in self.running.items() for group in scenario.groups
                    if self.now >= self.earliest[rank]}
        return {self.span_of(*key, *opened) for key, opened in self.open.items()}

    def span_of(self, actor, region, group, began):
        rank = rank_of(actor)
        certain = self.running.get(rank, True)
        if self.scenario.mode == "process regions":
            return Span(rank, region, group, frozenset(self.scenario.actors[rank]),
                        self.scenario.masks[rank], self.visited[rank, ""], certain)
        return Span(rank, region, group, frozenset([actor]), began | self.affinity[actor],
                    self.visited[actor, region], certain)

    def perform(self, step, start, spans):
        actor, rank = step.actor, rank_of(step.actor)
        if step.verb == "launch" and step.subject is not None:
            self.earliest[step.subject] = start + DELAY_S * self.scenario.delayed
            self.running[step.subject] = False
            self.visited[step.subject, ""] = self.scenario.masks[step.subject]
        elif step.verb == "measured":
            self.running[rank] = True
        elif step.verb in ("exit", "die") and actor == self.scenario.actors[rank][0]:
            self.running[rank] = False
        elif step.verb in ("reap", "kill"):
            del self.running[step.subject]
            self.open = {key: span for key, span in self.open.items()
                         if not self.abandon(key, span[0], step.subject)}
        elif step.verb == "pin" and actor != CONDUCTOR:
            self.affinity[actor] = step.subject
            for key in [(rank, "")] + [key for key in self.open if key[0] == actor]:
                self.visited[key] |= step.subject
        elif step.verb == "close":
            self.cut_off.add(rank)
        elif step.verb == "next":
            self.turns[rank] += 1
        elif step.verb == "begin":
            self.begin(actor, step.operand)
        elif step.verb == "end":
            self.end(actor, step.operand)
        elif step.verb == "team":
            self.affinity.update(step.subject)
            for member in step.subject:
                self.begin(member, TEAM_REGION)
        elif step.verb == "join":
            for member in step.subject:
                self.end(member, TEAM_REGION)
        elif step.verb == "write":
            self.signal(actor, *step.subject, spans)

    def begin(self, actor, region):
        self.depth[actor, region] += 1
        if self.depth[actor, region] == 1:
            groups = list(self.scenario.groups)
            group = groups[self.turns[rank_of(actor)] % len(groups)]
            self.open[actor, region] = (group, self.affinity[actor])
            self.visited[actor, region] = self.affinity[actor]

    def end(self, actor, region):
        self.depth[actor, region] -= 1
        if not self.depth[actor, region]:
            group, _ = self.open.pop((actor, region))
            self.count_call(actor, region, group, Range(1, 1))

    def abandon(self, key, group, rank):
        """Returns whether that open span is one of a rank that has ended."""
        if rank_of(key[0]) == rank:
            self.count_call(*key, group, Range(0, 1))
        return rank_of(key[0]) == rank

    # What they count

    def credit(self, rank, section, name, places, share, view=None):
        for place in places:
            self.shares[(rank, *section, name, place)] += share
            self.views[(rank, *section, name, place)] += view or share

    def count_call(self, actor, region, group, calls):
        for rank in (rank_of(actor), JOB):
            self.credit(rank, (region, group), "calls", [TOTAL, ("thread", actor)], calls)

    def sections(self, spans):
        sections = defaultdict(list)
        for span in spans:
            sections[span.region, span.group].append(span)
        return sections

    def counts_cpus(self, event):
        """Whether a thread event is counted on the measured CPUs, whoever runs there."""
        scenario = self.scenario
        if scenario.mode == "regions" or scenario.access == "user":
            return False
        return event in self.machine.core_energy or \
            (scenario.target in ("-c", "-C") and not scenario.marked)

    def presence(self, spans, cpus):
        """Returns the spans that are certainly in the domain of these CPUs, and those that may."""
        if self.scenario.mode == "regions":
            inside = [span for span in spans if span.cpus <= cpus]
        else:
            inside = [span for span in spans if span.cpus & cpus]
        return ([span for span in inside if span.certain],
                [span for span in spans if span.visited & cpus])

    def split(self, section, name, place, amount, sure, maybe, worker=None):
        """Splits an amount among the ranks that are in its domain.

        The worker is the rank whose own work that was. Its total must hold the amount even where
        it worked outside the domains that it measures.
        """
        if len(maybe) > 1:
            self.contested.add(section)
        for rank in [*maybe, JOB] if maybe else []:
            if rank is JOB:
                least, most = amount, amount
                in_domain, in_total = bool(sure), bool(sure) or worker is not None
            else:
                least, most = amount / len(maybe), amount / len(sure - self.cut_off | {rank})
                in_domain, in_total = rank in sure, rank in sure or rank == worker
            for where, certain in ((place, in_domain), (TOTAL, in_total)):
                self.credit(rank, section, name, [where], Range(least * certain, most),
                            Range(amount * certain, amount))

    def signal(self, actor, file, counts, spans):
        if file == "rate":
            self.rates += counts
        for event, cpu, count in counts if file == "add" else []:
            for section, members in self.sections(spans).items():
                if event in self.scenario.groups[section[1]]:
                    self.add(actor, event, cpu, count * event.unit, section, members)

    def add(self, actor, event, cpu, amount, section, spans):
        own = [span for span in spans if actor in span.actors]
        worker = rank_of(actor) if any(span.certain for span in own) else None
        if event.scope == "thread" and not self.counts_cpus(event):
            for rank in (rank_of(actor), JOB) if own else ():
                self.credit(rank, section, event.name, [TOTAL, ("cpu", cpu), ("thread", actor)],
                            Range(amount * (worker is not None), amount))
            return

        place, cpus = ("cpu", cpu), {cpu}
        if event.scope != "thread":
            domain = self.machine.domain_of(cpu)
            place, cpus = (event.scope, domain), set(self.machine.cpus_of(domain))
        sure, maybe = self.presence(spans, cpus)
        # A thread's view lacks what is spent in the instant that it is off its CPU. Steady power,
        # which has no such instants, is what tests the views of several threads.
        if self.scenario.views and any(span.actors != {actor} for span in maybe):
            self.split(section, event.name, place, amount, set(), ranks_of(maybe))
        else:
            self.split(section, event.name, place, amount, ranks_of(sure), ranks_of(maybe), worker)

    def is_pinned_within(self, rank, cpus):
        """A mask alone gives no view of a CMG: a thread has to be there."""
        return any(self.affinity.get(actor, self.scenario.masks[rank]) <= cpus
                   for actor in self.scenario.actors[rank])

    def pass_time(self, before, after, seconds):
        """The spans change from before to after, at some instant of that time."""
        earlier, later = self.sections(before), self.sections(after)
        everywhere = set(self.machine.cpus)
        places = {(self.scenario.shared[0].scope, domain): set(self.machine.cpus_of(domain))
                  for domain in range(self.machine.domains)}
        places.update({("cpu", cpu): {cpu} for mask in self.scenario.masks for cpu in mask})
        for section in {*earlier, *later}:
            for place, cpus in {**places, TOTAL: everywhere}.items():
                sure_before, maybe_before = self.presence(earlier[section], cpus)
                sure_after, maybe_after = self.presence(later[section], cpus)
                sure = ranks_of(sure_before) & ranks_of(sure_after)
                maybe = ranks_of(maybe_before + maybe_after)
                if len(maybe) > 1 and place != TOTAL:
                    self.contested.add(section)
                for rank in [*maybe, JOB] if maybe else []:
                    certain = bool(sure) if rank is JOB else rank in sure
                    self.credit(rank, section, "time", [place], Range(seconds * certain, seconds))
                if self.scenario.views:
                    sure = {rank for rank in sure if self.is_pinned_within(rank, cpus)}
                for event, cpu, rate in self.rates:
                    if place[0] == event.scope and cpu in cpus and \
                            event in self.scenario.groups[section[1]]:
                        self.split(section, event.name, place, rate * event.unit * seconds,
                                   sure, maybe)


def ranks_of(spans):
    return {span.rank for span in spans}
