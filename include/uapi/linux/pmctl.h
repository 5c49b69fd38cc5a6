/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The interface of the pmctl module: ioctls on /dev/pmctl and the generic netlink family "pmctl".
 *
 * One descriptor holds one set of counters. OPEN makes the set, it never changes, and closing the
 * descriptor frees it. Values and times start at 0 and only grow: callers subtract. Where the
 * driver of a domain counter steps back, a wrap of RAPL is added back and anything else is a gap.
 *
 * A thread counter follows the thread that called OPEN. A domain counter watches a CPU, an A64FX
 * core memory group (CMG), a package or the like; all who ask for the same event in the same
 * domain share one hardware counter.
 *
 * A descriptor keeps the effective uid and the capabilities of whoever opened the device.
 *
 * Rules for every call:
 *  - The argument begins with its own size. A larger one than the module knows is accepted if the
 *    excess is zero (else E2BIG). One that is smaller than in ABI 1 is EINVAL. If a structure
 *    has grown since, the fields that the caller lacks count as zero and are not written.
 *  - Reserved fields and unknown flags must be zero (else EINVAL). Fields marked "out" are ignored
 *    on input. Pointers travel as 64-bit integers.
 *  - It returns 0, or -1 with errno set. Any call may give EFAULT or ENOMEM.
 *  - Times are in nanoseconds.
 */
#ifndef _UAPI_LINUX_PMCTL_H
#define _UAPI_LINUX_PMCTL_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define PMCTL_IOC_DEVICE "/dev/pmctl"
#define PMCTL_IOC_ABI 1
#define PMCTL_IOC_NAME_SIZE 48

/* In place of an id that the machine does not reveal. */
#define PMCTL_IOC_UNKNOWN (-1)

/**
 * struct pmctl_ioc_info - argument of PMCTL_IOC_INFO
 * @size: sizeof this structure
 * @abi: out: PMCTL_IOC_ABI of the module
 * @version: out: release of the module, NUL-terminated
 * @flags: out: PMCTL_IOC_INFO_*
 * @max_counters: out: counters in one set
 * @max_key_size: out: bytes in one key
 * @max_keys: out: keys in one account
 * @max_user_sets: out: sets of one user
 * @max_user_counters: out: counters in all sets of one user
 * @max_user_bytes: out: kernel memory for the requests, keys and open spans of one user
 */
struct pmctl_ioc_info {
	__u32 size;
	__u32 abi;
	char version[32];
	__u32 flags;
	__u32 max_counters;
	__u32 max_key_size;
	__u32 max_keys;
	__u32 max_user_sets;
	__u32 max_user_counters;
	__aligned_u64 max_user_bytes;
};

/* The descriptor was opened with CAP_PERFMON or CAP_SYS_ADMIN: it may use every config bit. */
#define PMCTL_IOC_INFO_PRIVILEGED (1U << 0)

/**
 * struct pmctl_ioc_cpu - one present CPU
 * @cpu: its number
 * @flags: PMCTL_IOC_CPU_*
 * @core: the kernel's core_id, which may repeat across packages
 * @first_sibling: the lowest online CPU of the same core
 * @cluster: the kernel's cluster_id
 * @cmg: A64FX core memory group
 * @die: the kernel's die_id, which may repeat across packages
 * @package: the kernel's physical_package_id
 * @node: NUMA node
 * @reserved: zero
 *
 * Any id may be PMCTL_IOC_UNKNOWN. For an offline CPU all are.
 */
struct pmctl_ioc_cpu {
	__u32 cpu;
	__u32 flags;
	__s32 core;
	__s32 first_sibling;
	__s32 cluster;
	__s32 cmg;
	__s32 die;
	__s32 package;
	__s32 node;
	__u32 reserved;
};

#define PMCTL_IOC_CPU_ONLINE (1U << 0)

/**
 * struct pmctl_ioc_node - one online NUMA node, which need not have CPUs or memory
 * @node: its number
 * @reserved: zero
 * @memory: bytes, as MemTotal in the node's meminfo
 */
struct pmctl_ioc_node {
	__u32 node;
	__u32 reserved;
	__aligned_u64 memory;
};

/**
 * struct pmctl_ioc_identity - which processor this is; the other architecture's fields are zero
 * @vendor: x86: CPUID vendor string, NUL-terminated
 * @family: x86: as in /proc/cpuinfo
 * @model: x86: likewise
 * @stepping: x86: likewise
 * @midr: arm64: MIDR_EL1 of the first CPU that was online when the module loaded
 */
struct pmctl_ioc_identity {
	char vendor[16];
	__u32 family;
	__u32 model;
	__u32 stepping;
	__u32 midr;
};

/**
 * struct pmctl_ioc_topology - argument of PMCTL_IOC_TOPOLOGY
 * @size: sizeof this structure
 * @generation: out: changes whenever a CPU goes offline or comes online; never 0
 * @nr_cpus: in: room in @cpus; out: present CPUs
 * @nr_nodes: in: room in @nodes; out: online nodes
 * @cpus: array of struct pmctl_ioc_cpu, filled in ascending order
 * @nodes: array of struct pmctl_ioc_node, filled in ascending order
 * @distances: 0, or room for @nr_nodes squared __u8. The distance from nodes[i] to nodes[j] is at
 *	[i * nr_nodes + j], with @nr_nodes as returned.
 * @identity: out
 *
 * One consistent snapshot, the same for every caller whatever its affinity or cpuset.
 *
 * ENOSPC: an array is too short. This structure is still filled in, so ask with no room first.
 */
struct pmctl_ioc_topology {
	__u32 size;
	__u32 generation;
	__u32 nr_cpus;
	__u32 nr_nodes;
	__aligned_u64 cpus;
	__aligned_u64 nodes;
	__aligned_u64 distances;
	struct pmctl_ioc_identity identity;
};

/**
 * struct pmctl_ioc_counter - what to count
 * @pmu: NUL-terminated: a name in /sys/bus/event_source/devices ("software" is one), or
 *	"hardware" or "hw_cache" for perf's generic events of these types
 * @config: as in struct perf_event_attr
 * @config1: likewise; needs a privileged descriptor unless zero
 * @config2: likewise
 * @cpu: PMCTL_COUNTER_THREAD, or a CPU in the caller's affinity mask. For an uncore or CMG-wide
 *	event, any such CPU names its whole domain. A CMG's counter starts on this CPU if it is
 *	new, and may live on any CPU of the CMG that a current holder had in its mask at OPEN.
 *	With PMCTL_COUNTER_ON_CPU, any present CPU.
 * @flags: PMCTL_COUNTER_*
 * @enter_cpus: domain counters only: 0, or a CPU mask laid out like cpu_set_t. With a mask,
 *	PMCTL_IOC_ENTER enters this counter only when it is called on one of these CPUs.
 * @enter_cpus_size: bytes in @enter_cpus; 0 without a mask
 * @reserved: zero
 */
struct pmctl_ioc_counter {
	char pmu[PMCTL_IOC_NAME_SIZE];
	__aligned_u64 config;
	__aligned_u64 config1;
	__aligned_u64 config2;
	__s32 cpu;
	__u32 flags;
	__aligned_u64 enter_cpus;
	__u32 enter_cpus_size;
	__u32 reserved;
};

#define PMCTL_COUNTER_THREAD (-1)

/*
 * USER, KERNEL: count only in this mode. Both or neither: no mode is excluded, which is what uncore
 *	PMUs demand. A CMG's domain counter always counts every mode.
 * DESCENDANTS: thread counters only. Count the caller and all threads and processes that it starts
 *	from now on. Counting begins in a process at its next exec. Implies ROTATE.
 * ROTATE: do not pin the counter. The kernel time-slices it when the hardware has too few.
 * ON_CPU: a thread counter that counts only on @cpu, which may be offline or outside the caller's
 *	cpuset. The thread's time elsewhere is enabled but not running. Needs ROTATE or DESCENDANTS.
 * DETAILS: the counter's status may carry PMCTL_IOC_STATUS_* bits beside the errno.
 *
 * Release 1.0.0 knows neither ON_CPU nor DETAILS, and fails such an OPEN with EINVAL.
 */
#define PMCTL_COUNTER_USER (1U << 0)
#define PMCTL_COUNTER_KERNEL (1U << 1)
#define PMCTL_COUNTER_DESCENDANTS (1U << 2)
#define PMCTL_COUNTER_ROTATE (1U << 3)
#define PMCTL_COUNTER_ON_CPU (1U << 4)
#define PMCTL_COUNTER_DETAILS (1U << 5)

/**
 * enum pmctl_ioc_scope - what a counter's value belongs to, and what its domain id then means
 * @PMCTL_DOMAIN_THREAD: no id
 * @PMCTL_DOMAIN_CPU: the CPU's number
 * @PMCTL_DOMAIN_CORE: the lowest CPU of the core
 * @PMCTL_DOMAIN_CMG: the CMG. No id for a thread counter, which sees the whole of whichever CMG
 *	the thread is running in: never add such values over threads.
 * @PMCTL_DOMAIN_L3: a CPU of the cache, the same for all holders
 * @PMCTL_DOMAIN_DIE: the lowest CPU of the die
 * @PMCTL_DOMAIN_PACKAGE: the package
 * @PMCTL_DOMAIN_SYSTEM: 0
 */
enum pmctl_ioc_scope {
	PMCTL_DOMAIN_THREAD = 0,
	PMCTL_DOMAIN_CPU = 1,
	PMCTL_DOMAIN_CORE = 2,
	PMCTL_DOMAIN_CMG = 3,
	PMCTL_DOMAIN_L3 = 4,
	PMCTL_DOMAIN_DIE = 5,
	PMCTL_DOMAIN_PACKAGE = 6,
	PMCTL_DOMAIN_SYSTEM = 7,
};

/**
 * struct pmctl_ioc_tally - a count and the time it covers
 * @value: raw counts, never scaled
 * @enabled: time for which it should have counted: wall time for a domain counter, the thread's
 *	time on a CPU for a thread counter
 * @running: the part of @enabled for which it did count
 *
 * Between two tallies, pinned or not: if @running grew less than @enabled there was a gap, and if
 * it did not grow there is no value.
 */
struct pmctl_ioc_tally {
	__aligned_u64 value;
	__aligned_u64 enabled;
	__aligned_u64 running;
};

/**
 * struct pmctl_ioc_reading - the state of one counter
 * @tally: since OPEN
 * @status: 0 or a positive errno, see below; with PMCTL_COUNTER_DETAILS also PMCTL_IOC_STATUS_*
 * @scope: enum pmctl_ioc_scope
 * @domain: id within @scope, or PMCTL_IOC_UNKNOWN
 * @nanojoules: what one count of an A64FX energy event is worth; 0 for other events
 *
 * @status of a counter that was accepted. The tally so far stays valid.
 *	0	it is counting, or taking its turns
 *	EBUSY	no hardware counter is free; every read tries again, but for a thread counter only
 *		a read by that thread
 *	ENODEV	no CPU that could host it is online; it resumes when one is
 *	ESRCH	its thread has exited or has executed a set-id program
 *
 * @status of a counter that OPEN refused. The tally stays zero.
 *	ENOENT	no such PMU, or the PMU has no such event
 *	EACCES	the CPU is outside the caller's affinity mask
 *	EPERM	the PMU is not on the allow-list, or the config words do more than count
 *	ENODEV	the CPU is offline or does not exist
 *	EDQUOT	the thread, or this PMU in this domain, has too many different events
 *	other	the PMU's driver refused it, mostly with EINVAL or EOPNOTSUPP
 */
struct pmctl_ioc_reading {
	struct pmctl_ioc_tally tally;
	__u32 status;
	__u32 scope;
	__s32 domain;
	__u32 nanojoules;
};

/*
 * ERRNO: the mask of the errno.
 * REFUSED: OPEN refused the counter. Without this bit, EBUSY and ENODEV can mean either.
 * STEPPED_BACK: since OPEN, the driver's count has stepped back and so left a gap. Domain counters.
 */
#define PMCTL_IOC_STATUS_ERRNO 0xffffU
#define PMCTL_IOC_STATUS_REFUSED (1U << 16)
#define PMCTL_IOC_STATUS_STEPPED_BACK (1U << 17)

/**
 * struct pmctl_ioc_open - argument of PMCTL_IOC_OPEN
 * @size: sizeof this structure
 * @nr_counters: entries in @counters; may be 0
 * @counters: array of struct pmctl_ioc_counter
 * @readings: 0, or room for @nr_counters struct pmctl_ioc_reading, filled in as by a first READ
 * @account: in: 0 for a new account, or the id of one to attach to; out: the id
 * @nr_earnings: out: domain counters of the account, refused ones included
 * @reserved: zero
 *
 * The domain counters of a set form an account, which collects shares (see PMCTL_IOC_JOIN) and
 * lives until its last descriptor is closed. Its id cannot be guessed. Another descriptor of the
 * same user attaches by passing that id, with only thread counters of its own, or none.
 *
 * A refused counter keeps its place in the set and does not fail the call.
 *
 * EBUSY: the descriptor already has a set. E2BIG: more than max_counters. EDQUOT: the user has too
 * many sets, counters or bytes. ENOENT: this user has no such account. EINVAL: a malformed entry.
 * EINTR: the caller is being killed. After a failure the descriptor is as it was.
 */
struct pmctl_ioc_open {
	__u32 size;
	__u32 nr_counters;
	__aligned_u64 counters;
	__aligned_u64 readings;
	__aligned_u64 account;
	__u32 nr_earnings;
	__u32 reserved;
};

/**
 * struct pmctl_ioc_earning - what an account has earned from one domain counter under one key
 * @share: 1/n of the count and of the times while n accounts were inside. Once all have left,
 *	their shares add up exactly to what the domain counted while any was inside.
 * @view: the whole count and times while this account was inside
 * @status: as in struct pmctl_ioc_reading, when the counter was last read
 * @flags: PMCTL_IOC_EARNING_*
 */
struct pmctl_ioc_earning {
	struct pmctl_ioc_tally share;
	struct pmctl_ioc_tally view;
	__u32 status;
	__u32 flags;
};

/*
 * INSIDE: a descriptor is inside now; the earning includes the span so far. The others stay set:
 * ENTERED: a descriptor has entered.
 * MOVED: one called LEAVE on a CPU outside enter_cpus, or was there in between. Only the first
 *	thread to enter through a descriptor is followed in between.
 * ABANDONED: one was closed while inside.
 */
#define PMCTL_IOC_EARNING_INSIDE (1U << 0)
#define PMCTL_IOC_EARNING_ENTERED (1U << 1)
#define PMCTL_IOC_EARNING_MOVED (1U << 2)
#define PMCTL_IOC_EARNING_ABANDONED (1U << 3)

/**
 * struct pmctl_ioc_read - argument of PMCTL_IOC_READ
 * @size: sizeof this structure
 * @handle: 0, or a handle from PMCTL_IOC_JOIN
 * @nr_entries: room in @entries
 * @reserved: zero
 * @entries: with no handle, gets a struct pmctl_ioc_reading for each counter of the descriptor's
 *	own OPEN. With a handle, gets a struct pmctl_ioc_earning for each domain counter of the
 *	account. Both come in the order given to OPEN.
 *
 * Any thread may read. Each remote CPU is interrupted at most once for all its domain counters.
 *
 * EBADFD: no set yet. ENOSPC: @entries is too short. ENOENT: no such handle.
 */
struct pmctl_ioc_read {
	__u32 size;
	__u32 handle;
	__u32 nr_entries;
	__u32 reserved;
	__aligned_u64 entries;
};

/**
 * struct pmctl_ioc_join - argument of PMCTL_IOC_JOIN
 * @size: sizeof this structure
 * @key_size: bytes in @key, from 1 to max_key_size
 * @key: any bytes
 * @handle: out: the same for the same key on every descriptor of the account. Handles count up
 *	from 1.
 * @reserved: zero
 *
 * Accounts of one user that join the same key split what a domain counts while they are inside.
 * Users never share a key.
 *
 * EBADFD: no set yet. E2BIG: the key is too long. EDQUOT: max_keys or max_user_bytes is reached.
 */
struct pmctl_ioc_join {
	__u32 size;
	__u32 key_size;
	__aligned_u64 key;
	__u32 handle;
	__u32 reserved;
};

/**
 * struct pmctl_ioc_mark - argument of PMCTL_IOC_ENTER and PMCTL_IOC_LEAVE
 * @size: sizeof this structure
 * @handle: from PMCTL_IOC_JOIN, or 0 to read the thread counters only
 * @nr_tallies: room in @tallies
 * @reserved: zero
 * @tallies: gets a struct pmctl_ioc_tally for each thread counter of the descriptor, refused ones
 *	included, in the order given to OPEN. This is cheapest from the thread that they count.
 *
 * ENTER puts the descriptor inside the account's domain counters, as far as their enter_cpus allow,
 * and LEAVE takes it out of those that it entered. An account is inside while any of its
 * descriptors is. Entering a handle again nests. Closing the descriptor leaves everything.
 *
 * EBADFD: no set yet. ENOSPC: @tallies is too short. ENOENT: no such handle. EALREADY: LEAVE
 * without ENTER. EDQUOT: max_user_bytes is reached. A failed call neither enters nor leaves.
 */
struct pmctl_ioc_mark {
	__u32 size;
	__u32 handle;
	__u32 nr_tallies;
	__u32 reserved;
	__aligned_u64 tallies;
};

/* The numbers hold no size, so that the structures can grow. */
#define PMCTL_IOC_TYPE 0xBB
#define PMCTL_IOC_INFO _IO(PMCTL_IOC_TYPE, 0x00)
#define PMCTL_IOC_TOPOLOGY _IO(PMCTL_IOC_TYPE, 0x01)
#define PMCTL_IOC_OPEN _IO(PMCTL_IOC_TYPE, 0x02)
#define PMCTL_IOC_READ _IO(PMCTL_IOC_TYPE, 0x03)
#define PMCTL_IOC_JOIN _IO(PMCTL_IOC_TYPE, 0x04)
#define PMCTL_IOC_ENTER _IO(PMCTL_IOC_TYPE, 0x05)
#define PMCTL_IOC_LEAVE _IO(PMCTL_IOC_TYPE, 0x06)

/*
 * Generic netlink. Anyone may ask, in any network namespace; counts and account ids never travel
 * here. Every request is a dump (NLM_F_DUMP) without attributes. Replies are flat, carry the
 * request's command, and leave out an attribute whose value is unknown. Skip attributes that you
 * do not know.
 */
#define PMCTL_GENL_NAME "pmctl"
#define PMCTL_GENL_VERSION 1
#define PMCTL_GENL_GROUP_TOPOLOGY "topology"

/**
 * enum pmctl_genl_command - netlink commands; attribute names are without PMCTL_A_
 * @PMCTL_CMD_UNSPEC: unused
 * @PMCTL_CMD_GET_TOPOLOGY: Every message has GENERATION. If it changes within a dump,
 *	NLM_F_DUMP_INTR is set: ask again. In this order:
 *	the processor: MIDR, or VENDOR, FAMILY, MODEL and STEPPING;
 *	each present CPU: CPU, ONLINE, CORE, FIRST_SIBLING, CLUSTER, CMG, DIE, PACKAGE, NODE;
 *	each online node: NODE, MEMORY, DISTANCES.
 * @PMCTL_CMD_GET_PMUS: For each PMU of the kernel: PMU, PMU_TYPE, ALLOWED.
 * @PMCTL_CMD_GET_HOLDERS: For each counter that OPEN accepted: UID, PID, COMM, PMU, CONFIG,
 *	CONFIG1, CONFIG2, FLAGS, SCOPE, DOMAIN, STATUS, and CPU where a domain counter lives now.
 *	Only those of the socket's owner, unless it has CAP_PERFMON or CAP_SYS_ADMIN.
 * @PMCTL_CMD_TOPOLOGY_CHANGED: Sent to PMCTL_GENL_GROUP_TOPOLOGY after a CPU has gone or come:
 *	GENERATION, CPU, ONLINE. Changes of one CPU in quick succession may give one message.
 */
enum pmctl_genl_command {
	PMCTL_CMD_UNSPEC = 0,
	PMCTL_CMD_GET_TOPOLOGY = 1,
	PMCTL_CMD_GET_PMUS = 2,
	PMCTL_CMD_GET_HOLDERS = 3,
	PMCTL_CMD_TOPOLOGY_CHANGED = 4,
};

/* Unless noted, an attribute is a u32 and means what the field of that name does above. */
enum pmctl_genl_attribute {
	PMCTL_A_UNSPEC = 0,
	PMCTL_A_PAD = 1,
	PMCTL_A_GENERATION = 2,
	PMCTL_A_VENDOR = 3, /* string */
	PMCTL_A_FAMILY = 4,
	PMCTL_A_MODEL = 5,
	PMCTL_A_STEPPING = 6,
	PMCTL_A_MIDR = 7,
	PMCTL_A_CPU = 8,
	PMCTL_A_ONLINE = 9, /* flag */
	PMCTL_A_CORE = 10,
	PMCTL_A_FIRST_SIBLING = 11,
	PMCTL_A_CLUSTER = 12,
	PMCTL_A_CMG = 13,
	PMCTL_A_DIE = 14,
	PMCTL_A_PACKAGE = 15,
	PMCTL_A_NODE = 16,
	PMCTL_A_MEMORY = 17, /* u64 */
	PMCTL_A_DISTANCES = 18, /* a u8 for each online node, in ascending order */
	PMCTL_A_PMU = 19, /* string */
	PMCTL_A_PMU_TYPE = 20, /* perf_event_attr.type */
	PMCTL_A_ALLOWED = 21, /* flag: OPEN accepts this PMU */
	PMCTL_A_UID = 22, /* in the reader's user namespace */
	PMCTL_A_PID = 23, /* the process that called OPEN, in the reader's pid namespace */
	PMCTL_A_COMM = 24, /* string: its name at that time */
	PMCTL_A_CONFIG = 25, /* u64 */
	PMCTL_A_CONFIG1 = 26, /* u64 */
	PMCTL_A_CONFIG2 = 27, /* u64 */
	PMCTL_A_FLAGS = 28, /* PMCTL_COUNTER_* */
	PMCTL_A_SCOPE = 29,
	PMCTL_A_DOMAIN = 30,
	PMCTL_A_STATUS = 31,
	PMCTL_A_MAX = PMCTL_A_STATUS
};

#endif /* _UAPI_LINUX_PMCTL_H */
