// SPDX-License-Identifier: MIT
/* The form of each call, with one test for each way to get it wrong. */

#include "harness.h"

#define BAD_POINTER ((void *)8)
#define MAX_CPUS 64

static struct pmctl_ioc_info info_of(int fd)
{
	struct pmctl_ioc_info info = { .size = sizeof(info) };

	must(!try_call(fd, PMCTL_IOC_INFO, &info));
	return info;
}

static int try_open_one(struct pmctl_ioc_counter spec)
{
	return try_open(open_device(), &spec, 1, NULL);
}

struct machine {
	struct pmctl_ioc_topology head;
	struct pmctl_ioc_cpu cpus[MAX_CPUS];
	struct pmctl_ioc_node nodes[8];
	uint8_t distances[8 * 8];
};

static void ask_topology(struct machine *machine)
{
	machine->head = (struct pmctl_ioc_topology){
		.size = sizeof(machine->head),
		.nr_cpus = MAX_CPUS,
		.nr_nodes = 8,
		.cpus = (uintptr_t)machine->cpus,
		.nodes = (uintptr_t)machine->nodes,
		.distances = (uintptr_t)machine->distances,
	};
	must(!try_call(open_device(), PMCTL_IOC_TOPOLOGY, &machine->head));
}

TEST_F(each_user, info_states_limits_and_privilege)
{
	struct pmctl_ioc_info info = info_of(open_device());

	EXPECT_EQ(PMCTL_IOC_ABI, info.abi);
	EXPECT_NE(0, info.version[0]);
	EXPECT_EQ(variant->uid ? 0 : PMCTL_IOC_INFO_PRIVILEGED, info.flags);
	EXPECT_LE(4096, info.max_counters);
	EXPECT_LE(4096, info.max_user_sets);
	EXPECT_LE(16384, info.max_keys);
}

TEST_F(each_user, topology_describes_the_machine)
{
	static struct machine machine;

	ask_topology(&machine);
	ASSERT_EQ(sysconf(_SC_NPROCESSORS_ONLN), machine.head.nr_cpus);
	ASSERT_EQ(machine.head.nr_cpus / 4, machine.head.nr_nodes);
	for (int cpu = 0; cpu < (int)machine.head.nr_cpus; cpu++) {
		EXPECT_EQ(cpu, machine.cpus[cpu].cpu);
		EXPECT_EQ(PMCTL_IOC_CPU_ONLINE, machine.cpus[cpu].flags);
		EXPECT_EQ(cpu, machine.cpus[cpu].first_sibling);
		EXPECT_EQ(cpu / 4, machine.cpus[cpu].node);
		EXPECT_EQ(machine.head.identity.midr ? cpu / 4 : -1, machine.cpus[cpu].cmg);
	}
	EXPECT_LT(100 << 20, machine.nodes[1].memory);
	EXPECT_EQ(10, machine.distances[machine.head.nr_nodes + 1]);
	EXPECT_EQ(20, machine.distances[1]);
#ifdef __aarch64__
	EXPECT_EQ(0x461f0010, machine.head.identity.midr);
#else
	EXPECT_STREQ("GenuineIntel", machine.head.identity.vendor);
	EXPECT_EQ(106, machine.head.identity.model);
#endif
}

TEST_F(each_user, topology_is_the_same_for_a_pinned_thread)
{
	static struct machine roaming, pinned;

	ask_topology(&roaming);
	run_on(5, 5);
	ask_topology(&pinned);
	EXPECT_EQ(roaming.head.nr_cpus, pinned.head.nr_cpus);
	EXPECT_EQ(0, memcmp(roaming.cpus, pinned.cpus, sizeof(pinned.cpus)));
}

TEST_F(each_user, topology_without_room_tells_the_sizes)
{
	struct pmctl_ioc_topology topology = { .size = sizeof(topology) };

	EXPECT_EQ(ENOSPC, try_call(open_device(), PMCTL_IOC_TOPOLOGY, &topology));
	EXPECT_EQ(sysconf(_SC_NPROCESSORS_ONLN), topology.nr_cpus);
	EXPECT_NE(0, topology.generation);
}

TEST_F(member, topology_refuses_a_bad_array)
{
	struct pmctl_ioc_topology topology = { .size = sizeof(topology),
					       .nr_cpus = 99,
					       .nr_nodes = 9 };

	EXPECT_EQ(EFAULT, try_call(open_device(), PMCTL_IOC_TOPOLOGY, &topology));
}

TEST_F(member, an_unknown_call_is_refused)
{
	EXPECT_EQ(ENOTTY, try_call(open_device(), PMCTL_IOC_LEAVE + 1, NULL));
}

TEST_F(member, a_bad_argument_pointer_is_refused)
{
	int fd = open_one(shared_counter(0));

	for (unsigned long call = PMCTL_IOC_INFO; call <= PMCTL_IOC_LEAVE; call++)
		EXPECT_EQ(EFAULT, try_call(fd, call, BAD_POINTER));
}

TEST_F(member, a_short_argument_is_refused)
{
	int fd = open_one(shared_counter(0));
	uint32_t argument[64] = { 20 };

	for (unsigned long call = PMCTL_IOC_INFO; call <= PMCTL_IOC_LEAVE; call++)
		EXPECT_EQ(EINVAL, try_call(fd, call, argument));
}

TEST_F(member, a_long_argument_is_accepted_if_the_excess_is_zero)
{
	uint32_t argument[64] = { sizeof(argument) };

	EXPECT_EQ(0, try_call(open_device(), PMCTL_IOC_INFO, argument));
	EXPECT_EQ(PMCTL_IOC_ABI, argument[1]);
}

TEST_F(member, a_long_argument_that_uses_the_excess_is_refused)
{
	uint32_t argument[64] = { sizeof(argument), [63] = 1 };
	int fd = open_one(shared_counter(0));

	for (unsigned long call = PMCTL_IOC_INFO; call <= PMCTL_IOC_LEAVE; call++)
		EXPECT_EQ(E2BIG, try_call(fd, call, argument));
}

TEST_F(member, calls_that_need_a_set_are_refused_before_open)
{
	int fd = open_device();
	uint32_t handle;

	EXPECT_EQ(EBADFD, try_read(fd, 0, NULL, 0));
	EXPECT_EQ(EBADFD, try_join(fd, "k", 1, &handle));
	EXPECT_EQ(EBADFD, try_mark(fd, PMCTL_IOC_ENTER, 0, NULL, 0));
	EXPECT_EQ(EBADFD, try_mark(fd, PMCTL_IOC_LEAVE, 0, NULL, 0));
}

TEST_F(member, open_refuses_a_second_set)
{
	EXPECT_EQ(EBUSY, try_open(open_one(shared_counter(0)), NULL, 0, NULL));
}

TEST_F(member, open_refuses_its_reserved_field)
{
	struct pmctl_ioc_open request = { .size = sizeof(request), .reserved = 1 };

	EXPECT_EQ(EINVAL, try_call(open_device(), PMCTL_IOC_OPEN, &request));
}

TEST_F(member, open_refuses_too_many_counters)
{
	int fd = open_device();

	EXPECT_EQ(E2BIG, try_open(fd, NULL, info_of(fd).max_counters + 1, NULL));
}

TEST_F(member, open_refuses_a_bad_counter_array)
{
	EXPECT_EQ(EFAULT, try_open(open_device(), BAD_POINTER, 1, NULL));
}

TEST_F(each_user, a_failed_open_leaves_nothing_behind)
{
	struct pmctl_ioc_counter spec = core_counter(0, 1);
	struct pmctl_ioc_open request = open_request(&spec, 1);
	int fd = open_device();

	request.readings = (uintptr_t)BAD_POINTER;
	EXPECT_EQ(EFAULT, try_call(fd, PMCTL_IOC_OPEN, &request));
	EXPECT_EQ(0, slots_in_use(1));
	EXPECT_EQ(0, try_open(fd, &spec, 1, NULL));
	EXPECT_EQ(1, slots_in_use(1));
}

TEST_F(member, open_refuses_an_empty_pmu_name)
{
	EXPECT_EQ(EINVAL, try_open_one(counter("", 0, 0)));
}

TEST_F(member, open_refuses_an_unterminated_pmu_name)
{
	struct pmctl_ioc_counter spec = core_counter(0, 0);

	memset(spec.pmu, 'x', sizeof(spec.pmu));
	EXPECT_EQ(EINVAL, try_open_one(spec));
}

TEST_F(member, open_refuses_an_unknown_flag)
{
	EXPECT_EQ(EINVAL, try_open_one(with_flags(core_counter(0, 0), PMCTL_COUNTER_DETAILS << 1)));
}

TEST_F(member, open_refuses_on_cpu_with_no_cpu_or_pinned)
{
	uint32_t flags = PMCTL_COUNTER_ON_CPU | PMCTL_COUNTER_ROTATE;

	EXPECT_EQ(EINVAL, try_open_one(with_flags(core_counter(0, THREAD), flags)));
	EXPECT_EQ(EINVAL, try_open_one(with_flags(core_counter(0, 0), PMCTL_COUNTER_ON_CPU)));
}

TEST_F(member, details_tell_a_refused_counter_from_a_waiting_one)
{
	int waiting = open_one(with_flags(core_counter(0, 5), PMCTL_COUNTER_DETAILS)), refused;

	set_online(5, false);
	refused = open_one(with_flags(core_counter(0, 5), PMCTL_COUNTER_DETAILS));
	EXPECT_EQ(ENODEV, read_one(waiting).status);
	EXPECT_EQ(ENODEV | PMCTL_IOC_STATUS_REFUSED, read_one(refused).status);
	EXPECT_EQ(ENODEV | PMCTL_IOC_STATUS_REFUSED, earned(refused, join(refused, "k")).status);
	set_online(5, true);
}

TEST_F(member, open_refuses_a_counters_reserved_field)
{
	struct pmctl_ioc_counter spec = core_counter(0, 0);

	spec.reserved = 1;
	EXPECT_EQ(EINVAL, try_open_one(spec));
}

TEST_F(member, open_refuses_a_negative_cpu)
{
	EXPECT_EQ(EINVAL, try_open_one(core_counter(0, -2)));
}

TEST_F(member, open_refuses_descendants_of_a_cpu)
{
	EXPECT_EQ(EINVAL, try_open_one(with_flags(core_counter(0, 0), PMCTL_COUNTER_DESCENDANTS)));
}

static int try_open_with_mask(int cpu, const void *mask, uint32_t size)
{
	struct pmctl_ioc_counter spec = core_counter(0, cpu);

	spec.enter_cpus = (uintptr_t)mask;
	spec.enter_cpus_size = size;
	return try_open_one(spec);
}

TEST_F(member, open_refuses_a_mask_on_a_thread_counter)
{
	EXPECT_EQ(EINVAL, try_open_with_mask(THREAD, "\1", 1));
}

TEST_F(member, open_refuses_half_a_mask)
{
	EXPECT_EQ(EINVAL, try_open_with_mask(0, "\1", 0));
	EXPECT_EQ(EINVAL, try_open_with_mask(0, NULL, 8));
}

TEST_F(member, open_refuses_a_bad_mask_pointer)
{
	EXPECT_EQ(EFAULT, try_open_with_mask(0, BAD_POINTER, 8));
}

TEST_F(member, open_refuses_an_unknown_account)
{
	uint64_t account = 1;

	EXPECT_EQ(ENOENT, try_open(open_device(), NULL, 0, &account));
}

TEST_F(member, open_refuses_to_add_domain_counters_to_an_account)
{
	struct pmctl_ioc_counter spec = shared_counter(0);
	uint64_t account = 0;

	open_account(&spec, 1, &account);
	EXPECT_EQ(EINVAL, try_open(open_device(), &spec, 1, &account));
}

TEST_F(each_user, a_counter_of_an_unknown_pmu_is_refused)
{
	EXPECT_EQ(ENOENT, status_of(counter("nonesuch", 0, 0)));
}

TEST_F(each_user, a_counter_on_a_missing_cpu_is_refused)
{
	EXPECT_EQ(ENODEV, status_of(core_counter(0, INT32_MAX)));
}

TEST_F(each_user, a_counter_gets_its_drivers_refusal)
{
	EXPECT_EQ(ENOENT, status_of(counter("hardware", 99, 0)));
}

#ifdef __x86_64__
TEST_F(each_user, an_uncore_counter_on_a_thread_is_refused)
{
	EXPECT_EQ(EINVAL, status_of(shared_counter(THREAD)));
}

TEST_F(each_user, an_uncore_counter_of_one_mode_is_refused)
{
	EXPECT_EQ(EINVAL, status_of(with_flags(shared_counter(0), PMCTL_COUNTER_USER)));
}
#endif

TEST_F(each_user, refused_counters_keep_their_places)
{
	struct pmctl_ioc_counter specs[] = { counter("nonesuch", 0, THREAD), shared_counter(4),
					     counter("nonesuch", 0, 1), core_counter(0, THREAD) };
	struct pmctl_ioc_open request = open_request(specs, 4);
	struct pmctl_ioc_reading readings[4] = {};

	request.readings = (uintptr_t)readings;
	ASSERT_EQ(0, try_call(open_device(), PMCTL_IOC_OPEN, &request));
	EXPECT_EQ(2, request.nr_earnings);
	for (int i = 0; i < 4; i++)
		EXPECT_EQ(i % 2 ? 0 : ENOENT, readings[i].status);
	EXPECT_EQ(0, readings[2].tally.enabled);
	EXPECT_EQ(SHARED_SCOPE, readings[1].scope);
	EXPECT_EQ(PMCTL_DOMAIN_THREAD, readings[3].scope);
}

TEST_F(member, read_refuses_its_reserved_field)
{
	struct pmctl_ioc_read request = { .size = sizeof(request), .reserved = 1 };

	EXPECT_EQ(EINVAL, try_call(open_account(NULL, 0, NULL), PMCTL_IOC_READ, &request));
}

TEST_F(member, read_refuses_a_short_array)
{
	int fd = open_one(shared_counter(0));
	struct pmctl_ioc_earning room;

	EXPECT_EQ(ENOSPC, try_read(fd, 0, &room, 0));
	EXPECT_EQ(ENOSPC, try_read(fd, join(fd, "k"), &room, 0));
}

TEST_F(member, read_refuses_a_bad_array)
{
	int fd = open_one(shared_counter(0));

	EXPECT_EQ(EFAULT, try_read(fd, 0, BAD_POINTER, 1));
	EXPECT_EQ(EFAULT, try_read(fd, join(fd, "k"), BAD_POINTER, 1));
}

TEST_F(member, an_unknown_handle_is_refused)
{
	int fd = open_account(NULL, 0, NULL);

	EXPECT_EQ(ENOENT, try_read(fd, 1, NULL, 0));
	EXPECT_EQ(ENOENT, try_mark(fd, PMCTL_IOC_ENTER, UINT32_MAX, NULL, 0));
	EXPECT_EQ(ENOENT, try_mark(fd, PMCTL_IOC_LEAVE, 1, NULL, 0));
}

TEST_F(member, join_refuses_its_reserved_field)
{
	struct pmctl_ioc_join request = { sizeof(request), 1, (uintptr_t) "k", .reserved = 1 };

	EXPECT_EQ(EINVAL, try_call(open_account(NULL, 0, NULL), PMCTL_IOC_JOIN, &request));
}

TEST_F(member, join_refuses_an_empty_key)
{
	uint32_t handle;

	EXPECT_EQ(EINVAL, try_join(open_account(NULL, 0, NULL), "", 0, &handle));
}

TEST_F(member, join_refuses_a_long_key)
{
	int fd = open_account(NULL, 0, NULL);
	static char key[65536];
	uint32_t handle;

	EXPECT_EQ(0, try_join(fd, key, info_of(fd).max_key_size, &handle));
	EXPECT_EQ(E2BIG, try_join(fd, key, info_of(fd).max_key_size + 1, &handle));
}

TEST_F(member, join_refuses_a_bad_key_pointer)
{
	uint32_t handle;

	EXPECT_EQ(EFAULT, try_join(open_account(NULL, 0, NULL), BAD_POINTER, 1, &handle));
}

TEST_F(member, a_mark_refuses_its_reserved_field)
{
	struct pmctl_ioc_mark request = { .size = sizeof(request), .reserved = 1 };
	int fd = open_account(NULL, 0, NULL);

	EXPECT_EQ(EINVAL, try_call(fd, PMCTL_IOC_ENTER, &request));
	EXPECT_EQ(EINVAL, try_call(fd, PMCTL_IOC_LEAVE, &request));
}

TEST_F(member, a_mark_refuses_a_short_array)
{
	int fd = open_one(core_counter(0, THREAD));

	EXPECT_EQ(ENOSPC, try_mark(fd, PMCTL_IOC_ENTER, 0, NULL, 0));
	EXPECT_EQ(ENOSPC, try_mark(fd, PMCTL_IOC_LEAVE, 0, NULL, 0));
}

TEST_F(member, a_mark_with_a_bad_array_neither_enters_nor_leaves)
{
	int fd = open_one(core_counter(0, THREAD));
	uint32_t handle = join(fd, "k");
	struct pmctl_ioc_tally tally;

	EXPECT_EQ(EFAULT, try_mark(fd, PMCTL_IOC_ENTER, handle, BAD_POINTER, 1));
	EXPECT_EQ(EALREADY, try_mark(fd, PMCTL_IOC_LEAVE, handle, &tally, 1));
	EXPECT_EQ(0, try_mark(fd, PMCTL_IOC_ENTER, handle, &tally, 1));
	EXPECT_EQ(EFAULT, try_mark(fd, PMCTL_IOC_LEAVE, handle, BAD_POINTER, 1));
	EXPECT_EQ(0, try_mark(fd, PMCTL_IOC_LEAVE, handle, &tally, 1));
}

TEST_F(member, leave_without_enter_is_refused)
{
	int fd = open_one(shared_counter(0));

	EXPECT_EQ(EALREADY, try_mark(fd, PMCTL_IOC_LEAVE, join(fd, "k"), NULL, 0));
}

TEST_HARNESS_MAIN
