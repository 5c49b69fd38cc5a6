# SPDX-License-Identifier: MIT
"""What the oracle knows of the emulated machines. It is written from the simulator, on purpose
without pmctl's event tables: a mistake in those has to fail a scenario."""

from dataclasses import dataclass

ARM = "armv8_pmuv3_0"


@dataclass(frozen=True)
class Event:
    name: str
    scope: str  # "thread", or the kind of domain that it counts
    config: int
    pmus: tuple  # the event is the sum over these boxes
    unit: float = 1  # what pmctl prints for one count
    joules: float = 0  # in one count, if it is energy
    step: int = 1  # the fewest counts by which the hardware moves


@dataclass(frozen=True)
class Machine:
    name: str
    weight: int  # how often it is drawn
    domains: int  # CMGs or packages
    width: int  # CPUs in each
    counters: int  # general ones, on a CPU
    threads: tuple  # events that a thread counts
    energy: tuple  # shared events, like the next
    traffic: tuple
    core_energy: tuple = ()  # it follows a thread, but a whole run counts it on every CPU
    wrap: int = 0  # the count at which its energy driver steps back
    atoms: int = 0  # this many of the last CPUs have a PMU of their own

    @property
    def cpus(self):
        return range(self.domains * self.width)

    @property
    def has_cmgs(self):
        return bool(self.core_energy)

    @property
    def arch(self):
        return "arm64" if self.threads[0].pmus == (ARM,) else "amd64"

    def domain_of(self, cpu):
        return cpu // self.width

    def cpus_of(self, domain):
        return range(domain * self.width, (domain + 1) * self.width)

    def pmu_at(self, event, cpu):
        if not self.atoms:
            return event.pmus[0]
        return "cpu_atom" if cpu >= len(self.cpus) - self.atoms else "cpu_core"


def thread_events(pmu, **configs):
    return tuple(Event(name.replace("__", "-"), "thread", config, (pmu,))
                 for name, config in configs.items())


ARM_THREADS = thread_events(
    ARM, INST_RETIRED=0x08, L1D_CACHE=0x04, L1D_CACHE_REFILL=0x03, BR_MIS_PRED=0x10, BR_PRED=0x12,
    L1D_CACHE_WB=0x15, LD_SPEC=0x70, ST_SPEC=0x71, BR_IMMED_SPEC=0x78, BR_RETURN_SPEC=0x79)
GRACE_THREADS = thread_events(ARM, instructions=0x08, branch__misses=0x10, cycles=0x11)
INTEL_THREADS = thread_events("cpu", branches=0xc4, instructions=0xc0, branch__misses=0xc5,
                              cache__references=0x4f2e, cache__misses=0x412e, cycles=0x3c)
AMD_THREADS = thread_events("cpu", branches=0xc2, instructions=0xc0, branch__misses=0xc3,
                            cycles=0x76)


def a64fx(name, weight, width, core_nj, l2_nj):
    def energy(name, scope, config, nanojoules):
        return Event(name, scope, config, (ARM,), nanojoules, nanojoules * 1e-9)

    return Machine(name, weight, 4, width, 8, ARM_THREADS,
                   energy=(energy("EA_L2", "cmg", 0x3e0, l2_nj),
                           energy("EA_MEMORY", "cmg", 0x3e8, 256)),
                   traffic=(Event("BUS_READ_TOTAL_MEM", "cmg", 0x316, (ARM,)),),
                   core_energy=(energy("EA_CORE", "thread", 0x1e0, core_nj),))


def rapl(name, config):
    return Event(name, "package", config, ("power",), 2**-32, 2**-32, step=2**18)


def memory_reads(config, boxes):
    return (Event("CAS_COUNT_RD", "package", config,
                  tuple(f"uncore_imc_{box}" for box in range(boxes))),)


PACKAGE = rapl("PWR_PKG_ENERGY", 2)
DRAM = rapl("PWR_DRAM_ENERGY", 3)

MACHINES = (
    a64fx("a64fx-small", 9, 4, 8, 32),
    a64fx("a64fx-24", 1, 6, 9, 36),
    Machine("icelake", 3, 2, 4, 8, INTEL_THREADS, (PACKAGE, DRAM), memory_reads(0x0f04, 4)),
    Machine("skylake", 1, 2, 4, 4, INTEL_THREADS, (PACKAGE, DRAM), memory_reads(0x0304, 6)),
    Machine("granite", 2, 2, 4, 8, INTEL_THREADS, (PACKAGE, DRAM), (), wrap=2**50),
    Machine("alderlake", 1, 1, 8, 6, INTEL_THREADS, (PACKAGE,), (), atoms=4),
    Machine("grace", 1, 1, 8, 6, GRACE_THREADS, (),
            (Event("nvidia_scf_pmu_0/event=0x1a5/", "package", 0x1a5, ("nvidia_scf_pmu_0",)),)),
    Machine("epyc", 1, 2, 4, 6, AMD_THREADS, (PACKAGE,), ()),
)
