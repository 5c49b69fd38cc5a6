# SPDX-License-Identifier: MIT
"""Draws a scenario from a seed: how pmctl is started, and a script for player.c."""

import itertools
import random
from dataclasses import dataclass

from machines import MACHINES

SIM = "/sys/kernel/debug/pmctl_sim"
CGROUPS = "/sys/fs/cgroup"
TEAM_REGION = "team._omp_fn.0"  # as gcc names the player's parallel construct
CONDUCTOR = 0
ACTORS_PER_RANK = 4  # the last stands for a pmctl that attaches to the others
DELAY_S = 1

# Each way to reach the counters: the user, whether the module is loaded, and perf_event_paranoid.
ACCESS = {
    "module": ("member", True, 3),
    "module+perf": ("member", True, 2),
    "root": ("root", False, 3),
    "user": ("outsider", False, 2),
}


@dataclass
class Step:
    actor: int
    verb: str
    operand: str = ""
    subject: object = None  # what the operand means, for working out the truth
    outcomes: tuple = (0,)  # the player's, that are in order; None stands for any

    def __str__(self):
        return f"{self.actor} {self.verb} {self.operand}".rstrip()


def rank_of(actor):
    return (actor - 1) // ACTORS_PER_RANK


def first_actor(rank):
    return 1 + rank * ACTORS_PER_RANK


def cpu_list(cpus):
    return ",".join(str(cpu) for cpu in sorted(cpus))


def seeds(first, count):
    """Each seed yields the next, so that any scenario of a series can be replayed alone."""
    for _ in range(count):
        yield first
        first = random.Random(f"after {first}").randrange(10**9)


class Scenario:
    """The script is made of moves: lists of steps that stay together."""

    def __init__(self, seed):
        self.seed = seed
        self.dice = random.Random(seed)
        self.machine = self.pick({machine: machine.weight for machine in MACHINES})
        self.access = self.pick({"module": 4, "module+perf": 1, "root": 2, "user": 3})
        self.mode = self.pick({"whole": 4, "regions": 5, "process regions": 1, "timeline": 1})
        self.ranks = self.pick({1: 5, 2: 4, 3: 1, 4: 1})
        self.order = self.pick({"in step": 1, "staggered": 2, "in turn": 1})
        self.target = self.pick({"mask": 6, "-C": 4, "-c": 2 * (not self.marked),
                                 "-p": not self.marked and self.access != "module",
                                 "--cgroup": 3 * (not self.marked and self.access == "root")})
        self.openmp = self.mode == "regions" and self.chance(0.15)
        self.delayed = not self.marked and not self.attaches and self.chance(0.06)
        self.trouble = self.draw_trouble()
        # Power is steady, where otherwise energy is spent at single instants.
        self.steady = self.trouble != "escape" and self.chance(0.5 if self.views else 0.15)
        self.draw_groups()
        self.draw_masks()
        self.draw_actors()
        self.steps = [step for move in self.draw_script() for step in move]

    def __str__(self):
        words = [self.machine.name, self.access, self.mode, self.target, f"{self.ranks} rank"]
        if self.ranks > 1:
            words[-1] += f"s {self.order}"
        words += ["-D" * self.delayed, "OpenMP" * self.openmp, self.grouping,
                  "steady power" * self.steady, self.trouble]
        return ", ".join(word for word in words if word)

    def pick(self, weights):
        return self.dice.choices(list(weights), list(weights.values()))[0]

    def chance(self, probability):
        return self.dice.random() < probability

    @property
    def marked(self):
        return self.mode.endswith("regions")

    @property
    def attaches(self):
        return self.target in ("-p", "--cgroup")

    @property
    def splits_by_time(self):
        return not self.has_module or self.mode == "process regions"

    @property
    def suits_release(self):
        return not self.attaches and not self.delayed and not self.openmp and \
            self.grouping != "joined groups" and self.mode != "process regions"

    @property
    def has_module(self):
        return ACCESS[self.access][1]

    @property
    def views(self):
        """Whether a CMG is seen only through the threads that run in it."""
        return self.access == "user" and self.machine.has_cmgs

    # What is measured

    def draw_trouble(self):
        own_child, energy = not self.attaches, bool(self.machine.energy)
        # A cpuset lets no thread out, and undoes its threads' pinning when a CPU comes or goes.
        free = self.target != "--cgroup"
        return self.pick({
            "": 16, "escape": 3 * (free and self.target != "-c"), "hotplug": free, "rival": 2,
            "crash": own_child, "kill": own_child, "dead counter": 0.3 * energy,
            "wrap": 12 * bool(self.machine.wrap), "step back": energy,
            "unbound": self.marked, "orphan": self.marked and not self.openmp,
            "closed descriptors": self.marked, "reused descriptors": self.marked,
            "counters off": 0.5,
        })

    def draw_groups(self):
        machine = self.machine
        shared = [self.dice.choice(machine.energy or machine.traffic)]
        shared += [event for event in machine.energy + machine.traffic
                   if event not in shared and self.chance(0.4)]
        threads = self.dice.sample(machine.threads, 2)
        core = [event for event in machine.core_energy if self.chance(0.6)]
        self.grouping = self.pick({"": 10, "two groups": 2, "joined groups": 1,
                                   "too many events": machine.has_cmgs})
        self.files = {"ONE": threads[:1] + core + shared}
        if self.grouping == "too many events":
            self.files["ONE"] = list(machine.threads) + shared[:1]
        elif self.grouping:
            self.files["TWO"] = threads[1:] + shared[:1]
        self.events = list(dict.fromkeys(itertools.chain(*self.files.values())))
        self.groups = {"ONE+TWO": self.events} if self.grouping == "joined groups" else self.files
        self.shared = [event for event in self.events if event.scope != "thread"]

    def energy_of(self, group):
        """The events that the metrics of a group, or of a group's file, add up."""
        return [event for event in {**self.files, **self.groups}[group]
                if event in self.machine.energy]

    def group_file(self, name):
        labels = {event: f"E{index}" for index, event in enumerate(self.files[name])}
        lines = ["EVENTSET", *(f"{label} {event.name}" for event, label in labels.items())]
        energy = " + ".join(f"{event.joules / event.unit:.0e} * {labels[event]}"
                            for event in self.energy_of(name))
        if energy:
            lines += ["METRICS", f"Energy [J]  ({energy})", f"Power [W]  ({energy}) / time"]
        return "\n".join(lines) + "\n"

    def stat_command(self, rank):
        words = ["pmctl", "stat", "-o", f"{rank}.json"]
        if self.ranks > 1:
            words = [f"PMI_RANK={rank}", f"PMI_SIZE={self.ranks}", *words, "--job", f"j{self.seed}"]
        for group in self.groups:
            words += ["-g", "+".join(f"/work/scenarios/{self.seed}/{name}.txt"
                                     for name in group.split("+"))]
        if len(self.groups) > 1 and not self.marked:
            words += ["-T", "100ms"]
        if self.target == "-p":
            words += ["-p", f"@{first_actor(rank)}"]
        elif self.target == "--cgroup":
            words += ["--cgroup", self.cgroup_of(rank)]
        elif self.target != "mask":
            words += [self.target, cpu_list(self.masks[rank])]
        if self.delayed:
            words += ["-D", f"{DELAY_S}s"]
        if self.openmp:
            places = ",".join(f"{{{cpu_list(self.homes[actor])}}}" for actor in self.actors[rank])
            return [f"OMP_PLACES={places}", "OMP_PROC_BIND=close", "OMP_WAIT_POLICY=passive",
                    *words, "--marker=openmp"]
        return words + {"whole": [], "regions": ["-m"], "process regions": ["--marker=process"],
                        "timeline": ["-t", "100ms"]}[self.mode]

    # Where it runs

    def draw_masks(self):
        machine = self.machine
        spread = self.pick({1: 3, 2: 2, machine.domains: 1})
        domains = self.dice.sample(range(machine.domains), min(spread, machine.domains))
        pool = [cpu for domain in domains for cpu in machine.cpus_of(domain)]
        self.dice.shuffle(pool)
        if self.target == "mask" and self.chance(0.15):
            self.masks = [frozenset(pool)] * self.ranks
        else:
            most = min(len(pool) // self.ranks, 3)
            self.masks = [frozenset(pool[rank * most:][:self.dice.randint(1, most)])
                          for rank in range(self.ranks)]
        # A domain's first CPU is where drivers and pmctl tend to keep its counters.
        spare = [cpu for cpu in sorted(pool) if cpu and {cpu} not in self.masks]
        self.victim = None
        if self.trouble == "hotplug" and spare:
            firsts = [cpu for cpu in spare if cpu in map(min, self.masks)
                      or cpu % machine.width == 0]
            self.victim = self.dice.choice(firsts if firsts and self.chance(0.7) else spare)

    def cgroup_of(self, rank):
        return f"/{self.seed}-{rank}"

    def usable(self, cpus):
        return [cpu for cpu in sorted(cpus) if cpu != self.victim]

    def draw_actors(self):
        """Gives each actor its CPUs: one, those of its rank in one domain, or all of its rank's."""
        self.actors, self.homes = [], {}
        for rank, mask in enumerate(self.masks):
            count = self.pick({1: 4, 2: 3, 3: 1})
            if self.trouble == "orphan":
                count = 2
            elif self.views and self.steady:
                count = 1
            self.actors.append([first_actor(rank) + thread for thread in range(count)])
            for actor in self.actors[rank]:
                cpu = self.dice.choice(self.usable(mask))
                near = mask & set(self.machine.cpus_of(self.machine.domain_of(cpu)))
                home = self.pick({frozenset([cpu]): 3, near: 1})
                self.homes[actor] = mask if self.trouble == "unbound" else home
        self.forks = self.trouble == "orphan" or \
            (self.trouble != "crash" and not self.openmp and self.chance(0.25))
        self.troubled = self.dice.randrange(self.ranks)

    # Moves

    def pin(self, actor, cpus):
        return Step(actor, "pin", cpu_list(cpus), frozenset(cpus))

    def setting(self, actor, path, text):
        return Step(actor, "write", f"{path} {text}", ("setting", []))

    def signal(self, actor, file, counts):
        """A step that tells the simulator of (event, cpu, count) triples."""
        lines = []
        for event, cpu, count in counts:
            pmu = self.dice.choice(event.pmus)
            if event.scope == "thread":
                pmu = self.machine.pmu_at(event, cpu)
            lines.append(f"{pmu} {event.config:#x} {cpu} {count % 2**64}")
        return Step(actor, "write", f"{SIM}/{file} {';'.join(lines)}", (file, counts))

    def spend(self, actor, cpu, events):
        """Counts are multiples of 12, so that up to four ranks split them evenly."""
        silent = self.shared if self.steady else []
        if self.trouble == "dead counter":
            silent = [*silent, self.shared[0]]
        counts = [(event, cpu, 12 * event.step * self.dice.randint(1000, 10**5))
                  for event in events if event not in silent]
        return [self.signal(actor, "add", counts)] if counts else []

    def work(self, actor, cpu=None):
        home = self.homes[actor]
        if cpu is None:
            cpu = self.dice.choice(self.usable(home))
        steps = self.spend(actor, cpu, self.events)
        if home == {cpu}:
            return steps
        if cpu not in home:
            steps.append(Step(actor, "spin", "30"))
        return [self.pin(actor, [cpu]), *steps, self.pin(actor, home)]

    def neighbour(self):
        """Somebody else works, mostly near the job."""
        near = self.dice.choice(self.masks)
        cpu = self.dice.choice(self.usable(self.pick({near: 2, self.machine.cpus: 1})))
        return [self.pin(CONDUCTOR, [cpu]), *self.spend(CONDUCTOR, cpu, self.events),
                self.pin(CONDUCTOR, self.machine.cpus)]

    def pmctl_of(self, rank):
        return first_actor(rank) + (ACTORS_PER_RANK - 1) * self.attaches

    def launch(self, rank, actor, words, measures):
        cpus = self.machine.cpus if self.target == "-C" else self.masks[rank]
        words = [str(actor), ACCESS[self.access][0], cpu_list(cpus), *words]
        return Step(CONDUCTOR, "launch", " ".join(words), rank if measures else None)

    def opening(self, rank):
        """The steps until the rank is certainly being measured, and its actors are in place."""
        main, *workers = self.actors[rank]
        program, stat = ["/work/player", "act", str(main)], self.stat_command(rank)
        attaches = self.attaches
        steps = [self.launch(rank, main, program if attaches else stat + program, not attaches),
                 Step(main, "arrive")]
        if self.openmp:
            workers = []  # the runtime starts and pins them
        if self.target == "--cgroup":
            cgroup = CGROUPS + self.cgroup_of(rank)
            steps += [Step(main, "mkdir", cgroup),
                      self.setting(main, f"{cgroup}/cpuset.cpus", cpu_list(self.masks[rank])),
                      self.setting(main, f"{cgroup}/cgroup.procs", "0")]
        starts = [Step(main, "fork" if self.forks else "thread", str(actor)) for actor in workers]
        if attaches:
            # -p takes in the threads that exist, but only the children that are yet to come.
            early = 0 if self.forks else 1
            steps += [*starts[:early], self.launch(rank, self.pmctl_of(rank), stat, True),
                      Step(CONDUCTOR, "await", f"{rank}.json")]
            del starts[:early]
        if self.delayed:
            # Many short sleeps, unlike a long one, let a pmctl that was held up go first.
            steps += [self.pin(main, self.homes[main]), *self.work(main)]
            steps += [Step(main, "sleep", "100")] * (10 * DELAY_S + 8)
        steps += [Step(main, "measured"), *starts]
        for actor in [main, *workers]:
            steps.append(self.pin(actor, self.homes[actor]))
            if self.marked and (self.steady or self.chance(0.5)):
                steps.append(Step(actor, "register", "a"))
        if self.views and self.steady:
            steps.append(Step(main, "busy", "1"))
        return steps

    def closing(self, rank):
        main, *workers = self.actors[rank]
        steps = []
        for actor in workers if self.forks else []:
            steps += [Step(actor, "exit"), Step(main, "wait")]
        return steps + [Step(main, "exit"), Step(CONDUCTOR, "reap", str(self.pmctl_of(rank)), rank)]

    def round_of(self, actor):
        """One actor's moves. Regions nest, overlap and recurse; a dot is work."""
        plot = ".."
        if self.marked and not self.openmp:
            plot = self.pick({"a.A": 4, ".a..A.": 1, "a.b.BA": 1, "a.b.A.B": 1, "a.a.A.A": 0.5,
                              "a.A.a.A": 1, "b.B": 0.5})
        moves = [self.work(actor) if letter == "." else
                 [Step(actor, "begin" if letter.islower() else "end", letter.lower())]
                 for letter in plot]
        if self.trouble == "escape" and rank_of(actor) == self.troubled:
            mask = self.masks[self.troubled]
            away = [cpu for cpu in self.machine.cpus if cpu not in mask] or list(self.machine.cpus)
            moves.insert(plot.index(".") + 1, self.work(actor, self.dice.choice(away)))
        return moves

    def interleave(self, sequences, order):
        if order == "in turn":
            return list(itertools.chain(*sequences))
        if order == "in step":
            return [move for moves in itertools.zip_longest(*sequences) for move in moves if move]
        turns = [index for index, moves in enumerate(sequences) for _ in moves]
        self.dice.shuffle(turns)
        cursors = [iter(moves) for moves in sequences]
        return [next(cursors[index]) for index in turns]

    def round_of_rank(self, rank):
        return self.interleave([self.round_of(actor) for actor in self.actors[rank]],
                               self.pick({"in step": 1, "staggered": 1}))

    def parallel_region(self, rank):
        """Serial work, which no region counts, and then a round of the whole team."""
        main, homes = first_actor(rank), {actor: self.homes[actor] for actor in self.actors[rank]}
        return [self.work(main), [Step(main, "team", str(len(homes)), homes)],
                *self.round_of_rank(rank), [Step(main, "join", "", homes)]]

    def body(self, rank):
        moves = []
        for turn in range(len(self.groups) if self.marked else 1):
            if turn:
                moves.append([Step(first_actor(rank), "next")])
            if not self.openmp:
                moves += self.round_of_rank(rank)
                continue
            for _ in range(self.dice.randint(1, 2)):
                moves += self.parallel_region(rank)
        return moves

    def life_of(self, rank):
        """A rank's moves, from its launch to its end."""
        body, closing = self.body(rank), self.closing(rank)
        trouble = self.trouble if rank == self.troubled else ""
        main, cut = first_actor(rank), self.dice.randint(1, len(body))
        mishaps = {
            "closed descriptors": Step(main, "close", "none"),
            "reused descriptors": Step(main, "close", "/dev/zero"),
            "counters off": Step(main, "mute"),
            "dead counter": Step(main, "sleep", "1200"),
        }
        if trouble in mishaps:
            body.insert(cut, [mishaps[trouble]])
        elif trouble == "crash":
            del body[cut:]
            closing = [Step(main, "die"), Step(CONDUCTOR, "reap", str(main), rank, (137,))]
        elif trouble == "kill":
            del body[cut:]
            closing = [Step(CONDUCTOR, "await", f"{rank}.json"),
                       Step(CONDUCTOR, "kill", str(main), rank)]
        elif trouble == "orphan":
            worker = main + 1
            closing = [Step(worker, "begin", "a"), *self.work(worker), Step(worker, "end", "a"),
                       *closing[-2:], Step(worker, "begin", "a", outcomes=None),
                       *self.work(worker), Step(worker, "end", "a", outcomes=None)]
        return [self.opening(rank), *body, closing]

    # The script

    def add_episode(self, moves, start, end):
        """Puts two moves into the script, the second before any further launch."""
        first = last = self.dice.randint(1, len(moves) - 1)
        while last < len(moves) and self.chance(0.8) and \
                all(step.verb != "launch" for step in moves[last]):
            last += 1
        moves.insert(last, end)
        moves.insert(first, start)

    def add_trouble(self, moves):
        machine, cpus = self.machine, sorted(self.masks[self.troubled])
        energy = self.shared[0]
        if self.victim:
            switch = f"/sys/devices/system/cpu/cpu{self.victim}/online"
            self.add_episode(moves, [self.setting(CONDUCTOR, switch, "0")],
                             [self.setting(CONDUCTOR, switch, "1")])
        elif self.trouble == "rival":
            count = self.dice.randint(machine.counters - 3, machine.counters)
            rivals = [Step(CONDUCTOR, "rival", f"{cpu} {count}") for cpu in cpus[:4]]
            if self.chance(0.5):
                self.add_episode(moves, rivals, [Step(CONDUCTOR, "unrival")])
            else:
                moves.insert(0, rivals)
        elif self.trouble == "step back":
            step = self.signal(CONDUCTOR, "add", [(energy, cpus[0], -energy.step * 3 * 10**9)])
            step.subject = ("fault", [])
            moves.insert(self.dice.randint(1, len(moves) - 1), [step])
            # A register that stepped below zero would seem to have jumped forward.
            if machine.wrap:
                high = machine.wrap - machine.wrap // 4
                moves.insert(0, [self.signal(CONDUCTOR, "set", [(energy, cpus[0], high)])])
        elif self.trouble == "wrap":
            brink = machine.wrap - energy.step * self.dice.randint(1, 10**4)
            moves.insert(0, [self.signal(CONDUCTOR, "set", [(energy, cpus[0], brink)])])

    def add_steady_power(self, moves):
        pause = max(1000 // len(moves), 10)
        for index in range(len(moves) - 1, 0, -1):
            moves.insert(index, [Step(CONDUCTOR, "sleep", str(self.dice.randint(0, 2 * pause)))])
        for domain in range(self.machine.domains):
            rates = [(event, self.machine.cpus_of(domain)[0],
                      event.step * self.dice.randint(10**5, 10**6)) for event in self.shared
                     if self.trouble != "dead counter" or event != self.shared[0]]
            if rates:
                moves.insert(0, [self.signal(CONDUCTOR, "rate", rates)])
        moves.append([self.setting(CONDUCTOR, f"{SIM}/stop", "now")])

    def draw_script(self):
        lives = [self.life_of(rank) for rank in range(self.ranks)]
        if self.marked and self.chance(0.8):
            moves = [life[0] for life in lives]
            moves += self.interleave([life[1:-1] for life in lives], self.order)
            moves += [life[-1] for life in lives]
        else:
            moves = self.interleave(lives, self.order)
        for _ in range(self.dice.randint(0, 3)):
            moves.insert(self.dice.randint(0, len(moves)), self.neighbour())
        if self.steady:
            self.add_steady_power(moves)
        self.add_trouble(moves)
        return moves
