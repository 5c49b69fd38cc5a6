// SPDX-License-Identifier: MIT
/*
 * module_fuzz SEED CALLS: random ioctls and netlink requests, each mostly well-formed so that it
 * gets deep. Fails on an undocumented errno or an impossible result; the kernel reports the rest.
 * Where the kernel can inject faults, some calls have an allocation or a copy fail.
 */

#include "../../selftests/dice.h"

#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>
#include <sys/mman.h>

#define NR_SLOTS 12
#define MAX_ENTRIES 12
#define ARENA_SIZE 65536
#define ROUND_CALLS 500000

struct slot {
	int fd;
	uint64_t account;
	uint32_t nr_counters;
	uint32_t nr_earnings;
	struct pmctl_ioc_tally last[MAX_ENTRIES];
};

static struct slot slots[NR_SLOTS];
/* An unmapped page follows it. */
static uint8_t *arena;
static int fail_nth, netlink_fd = -1, family;
static unsigned long nr_accepted, nr_faults;

static uint64_t wild_number(void)
{
	static const uint64_t edges[] = {
		0, 1, 2, 63, 64, 4096, 16385, INT32_MAX, 1U << 31, UINT32_MAX, UINT64_MAX,
	};

	return one_in(2) ? PICK(edges) : (uint64_t)mrand48() << roll(33);
}

static uint64_t mostly(uint64_t value)
{
	return one_in(24) ? wild_number() : value;
}

/* Never wild, since the kernel would then write all over this program. */
static uint64_t pointer(const void *good)
{
	const uint64_t bad[] = { 0,
				 1,
				 (uintptr_t)arena + ARENA_SIZE - 1 - roll(100),
				 1ULL << 47,
				 0xffff800000000000,
				 UINT64_MAX - 7 };

	return one_in(24) ? PICK(bad) : (uintptr_t)good;
}

static bool arm_fault(void)
{
	char text[16];
	int length;

	if (fail_nth < 0 || !one_in(12))
		return false;
	length = snprintf(text, sizeof(text), "%u", 1 + roll(one_in(2) ? 4 : 48));
	must(pwrite(fail_nth, text, length, 0) == length);
	return true;
}

static void disarm_fault(void)
{
	char left = 0;

	/* If the fault is still to come, it may strike either of these. */
	nr_faults += pread(fail_nth, &left, 1, 0) == 1 && left == '0';
	while (pwrite(fail_nth, "0", 1, 0) != 1)
		;
}

static bool is_documented(int err)
{
	switch (err) {
	case 0:
	case E2BIG:
	case EALREADY:
	case EBADFD:
	case EBUSY:
	case EDQUOT:
	case EFAULT:
	case EINVAL:
	case ENOENT:
	case ENOMEM:
	case ENOSPC:
	case ENOTTY:
		return true;
	default:
		return false;
	}
}

static bool call(const struct slot *slot, unsigned long number, void *argument)
{
	bool armed = arm_fault();
	int err = try_call(slot->fd, number, one_in(200) ? NULL : argument);

	if (armed)
		disarm_fault();
	errno = err;
	must(is_documented(err));
	nr_accepted += !err;
	return !err;
}

static void fuzz_info(struct slot *slot)
{
	struct pmctl_ioc_info info = { .size = mostly(sizeof(info)) };

	if (call(slot, PMCTL_IOC_INFO, &info))
		must(info.abi == PMCTL_IOC_ABI);
	must(ioctl(slot->fd, _IO(PMCTL_IOC_TYPE, 7 + roll(249)), &info) && errno == ENOTTY);
}

static void fuzz_topology(struct slot *slot)
{
	struct pmctl_ioc_topology request = {
		.size = mostly(sizeof(request)),
		.nr_cpus = mostly(64),
		.nr_nodes = mostly(8),
		.cpus = pointer(arena),
		.nodes = pointer(arena + 8192),
		.distances = pointer(arena + 16384),
	};

	if (call(slot, PMCTL_IOC_TOPOLOGY, &request))
		must(request.generation && request.nr_cpus >= LAB_CPUS);
}

static void damage(struct pmctl_ioc_counter *spec)
{
	static const char *const pmus[] = {
		"hardware", "hw_cache",	    "breakpoint", "tracepoint",
		"kprobe",   "uncore_imc_0", "",		  "../cpu",
	};

	if (one_in(4))
		snprintf(spec->pmu, sizeof(spec->pmu), "%s", PICK(pmus));
	if (one_in(24))
		memset(spec->pmu, 'x', sizeof(spec->pmu));
	if (one_in(2))
		spec->config = wild_number();
	spec->config1 = mostly(0);
	spec->config2 = mostly(0);
	spec->cpu = (int32_t)mostly(spec->cpu);
	spec->flags = mostly(roll(64));
	spec->reserved = mostly(0);
}

static void fuzz_open(struct slot *slot)
{
	/* A wild count reads on into zeros, which are malformed, or into the unmapped page. */
	struct pmctl_ioc_counter *specs = memset(arena + ARENA_SIZE / 2, 0, ARENA_SIZE / 2);
	uint64_t account = one_in(2) ? slots[roll(NR_SLOTS)].account : 0;
	uint32_t nr = roll(one_in(8) ? MAX_ENTRIES : 4);
	struct pmctl_ioc_open request = {
		.size = mostly(sizeof(request)),
		.nr_counters = mostly(nr),
		.counters = pointer(specs),
		.readings = pointer(arena),
		.account = mostly(account),
		.reserved = mostly(0),
	};
	uint64_t mask = roll(256);

	for (uint32_t i = 0; i < nr; i++) {
		specs[i] = random_counter(account || one_in(2));
		/* An emulated CPU takes very long to answer an interrupt. */
		if (specs[i].cpu != THREAD && !one_in(4))
			specs[i].cpu = sched_getcpu();
		if (specs[i].cpu != THREAD && one_in(3)) {
			specs[i].enter_cpus = pointer(&mask);
			specs[i].enter_cpus_size = mostly(sizeof(mask));
		}
		if (one_in(5))
			damage(&specs[i]);
	}
	if (call(slot, PMCTL_IOC_OPEN, &request))
		*slot = (struct slot){ slot->fd,
				       request.account,
				       request.nr_counters,
				       request.nr_earnings,
				       {} };
}

static void fuzz_reopen(struct slot *slot)
{
	close(slot->fd);
	*slot = (struct slot){ .fd = open_device() };
	fuzz_open(slot);
}

static uint32_t some_handle(void)
{
	return mostly(roll(5));
}

static void check_readings(struct slot *slot, const struct pmctl_ioc_reading *readings)
{
	for (uint32_t i = 0; i < slot->nr_counters; i++) {
		struct pmctl_ioc_tally now = readings[i].tally;

		must(now.running <= now.enabled && readings[i].scope <= PMCTL_DOMAIN_SYSTEM);
		must(now.value >= slot->last[i].value && now.enabled >= slot->last[i].enabled);
		slot->last[i] = now;
	}
}

static void check_earnings(const struct slot *slot, const struct pmctl_ioc_earning *earnings)
{
	for (const struct pmctl_ioc_earning *at = earnings; at < earnings + slot->nr_earnings;
	     at++) {
		/* A carried remainder can add less than one count for each other account. */
		must(at->share.value <= at->view.value + NR_SLOTS);
		must(at->share.running <= at->share.enabled &&
		     at->view.running <= at->view.enabled);
		must(at->flags & PMCTL_IOC_EARNING_ENTERED || !at->view.enabled);
	}
}

static void fuzz_read(struct slot *slot)
{
	struct pmctl_ioc_read request = {
		.size = mostly(sizeof(request)),
		.handle = some_handle(),
		.nr_entries = mostly(MAX_ENTRIES),
		.reserved = mostly(0),
		.entries = pointer(arena),
	};

	if (!call(slot, PMCTL_IOC_READ, &request) || request.entries != (uintptr_t)arena)
		return;
	if (request.handle)
		check_earnings(slot, (void *)arena);
	else
		check_readings(slot, (void *)arena);
}

static void fuzz_join(struct slot *slot)
{
	uint64_t key = mostly(roll(6));
	struct pmctl_ioc_join request = {
		.size = mostly(sizeof(request)),
		.key_size = mostly(sizeof(key)),
		.key = pointer(&key),
		.reserved = mostly(0),
	};

	if (call(slot, PMCTL_IOC_JOIN, &request))
		must(request.handle);
}

static void fuzz_mark(struct slot *slot)
{
	struct pmctl_ioc_mark request = {
		.size = mostly(sizeof(request)),
		.handle = some_handle(),
		.nr_tallies = mostly(MAX_ENTRIES),
		.reserved = mostly(0),
		.tallies = pointer(arena),
	};

	call(slot, one_in(2) ? PMCTL_IOC_ENTER : PMCTL_IOC_LEAVE, &request);
}

/* Some replies stay unread, so dumps also meet closed sockets and holdings that have changed. */
static void fuzz_netlink(struct slot *slot)
{
	struct {
		struct nlmsghdr header;
		struct genlmsghdr generic;
		uint16_t words[16];
	} message = { .generic = { mostly(1 + roll(4)), mostly(1), mostly(0) } };
	size_t size = NLMSG_LENGTH(GENL_HDRLEN) + (one_in(3) ? roll(sizeof(message.words)) : 0);
	bool armed;

	(void)slot;
	if (netlink_fd < 0 || one_in(100)) {
		close(netlink_fd);
		netlink_fd = socket(AF_NETLINK, SOCK_RAW | SOCK_NONBLOCK, NETLINK_GENERIC);
		must(netlink_fd >= 0);
	}
	message.header = (struct nlmsghdr){ mostly(size), family,
					    mostly(NLM_F_REQUEST | NLM_F_DUMP), 0, 0 };
	for (size_t i = 0; i < COUNT_OF(message.words); i++)
		message.words[i] = mostly(roll(PMCTL_A_MAX + 4));

	armed = arm_fault();
	send(netlink_fd, &message, size, 0);
	while (!one_in(8) && recv(netlink_fd, arena, one_in(8) ? 20 : ARENA_SIZE, 0) > 0)
		;
	if (armed)
		disarm_fault();
}

static const struct action {
	void (*run)(struct slot *slot);
	uint32_t weight;
} actions[] = {
	{ fuzz_mark, 560 }, { fuzz_read, 230 },	   { fuzz_join, 120 }, { fuzz_netlink, 35 },
	{ fuzz_open, 20 },  { fuzz_topology, 15 }, { fuzz_info, 10 },  { fuzz_reopen, 10 },
};

/* All but the first two actions allocate, and cost ten to a hundred times as much. */
static void act(bool thrifty)
{
	const struct action *action = actions;
	uint32_t sides = thrifty && !one_in(5) ? actions[0].weight + actions[1].weight : 1000;

	for (uint32_t dice = roll(sides); dice >= action->weight; action++)
		dice -= action->weight;
	action->run(&slots[roll(NR_SLOTS)]);
}

static void set_up(void)
{
	struct nl_sock *socket = nl_socket_alloc();
	size_t page = sysconf(_SC_PAGESIZE);

	must(socket && !genl_connect(socket));
	family = genl_ctrl_resolve(socket, PMCTL_GENL_NAME);
	must(family > 0);
	nl_socket_free(socket);

	arena = mmap(NULL, ARENA_SIZE + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
		     -1, 0);
	must(arena != MAP_FAILED && !mprotect(arena + ARENA_SIZE, page, PROT_NONE));
	fail_nth = open("/proc/thread-self/fail-nth", O_RDWR | O_CLOEXEC);
	for (int i = 0; i < NR_SLOTS; i++)
		slots[i].fd = open_device();
}

int main(int argc, char **argv)
{
	unsigned long nr_calls;

	must(argc == 3);
	srand48((long)number_argument(argv[1]));
	nr_calls = number_argument(argv[2]);
	set_up();
	for (unsigned long i = 0; i < nr_calls; i++) {
		if (i && i % ROUND_CALLS == 0)
			fprintf(stderr, "fuzz: uid %d: %lu calls so far\n", geteuid(), i);
		act(i >= ROUND_CALLS);
	}
	printf("fuzz: uid %d, seed %s: %lu calls, %lu ioctls accepted, %lu faults injected\n",
	       geteuid(), argv[1], nr_calls, nr_accepted, nr_faults);
	/* A fuzzer that is turned away at the door tests nothing. */
	must(nr_accepted > nr_calls / 5);
	return 0;
}
