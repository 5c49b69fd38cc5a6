// SPDX-License-Identifier: MIT
/* What an ordinary member of the group cannot do. */

#include "harness.h"

#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#define ALLOWED_PMUS PARAMETERS "allowed_pmus"

/* Changes one module parameter for the length of a test. */
FIXTURE(parameter)
{
	const char *path;
	char original[1024];
};

DECLARE_HOOKS(parameter);

FIXTURE_SETUP(parameter)
{
	start_as(MEMBER);
}

FIXTURE_TEARDOWN(parameter)
{
	write_as_root(self->path, self->original);
}

static void set_parameter(FIXTURE_DATA(parameter) * self, const char *path, const char *value)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	must(fd >= 0 && read(fd, self->original, sizeof(self->original) - 1) > 0);
	self->original[strcspn(self->original, "\n")] = '\0';
	self->path = path;
	close(fd);
	write_as_root(path, value);
}

TEST_F(member, an_outsider_cannot_open_the_device)
{
	become(OUTSIDER);
	EXPECT_EQ(-1, open(PMCTL_IOC_DEVICE, O_RDONLY));
	EXPECT_EQ(EACCES, errno);
}

TEST_F(each_user, a_cpu_outside_the_affinity_mask_is_refused)
{
	run_on(4, 5);
	EXPECT_EQ(0, status_of(core_counter(0, 5)));
	EXPECT_EQ(EACCES, status_of(core_counter(0, 6)));
	EXPECT_EQ(EACCES, status_of(shared_counter(0)));
}

TEST_F(member, a_cpuset_is_a_boundary)
{
	lab_shell("in_cpuset 4-5 true");
	write_as_root("/sys/fs/cgroup/cpus-4-5/cgroup.procs", "0");
	run_on(0, LAB_CPUS - 1);
	for (int cpu = 0; cpu < LAB_CPUS; cpu++)
		EXPECT_EQ(cpu == 4 || cpu == 5 ? 0 : EACCES, status_of(core_counter(0, cpu)));
}

TEST_F(member, another_users_account_looks_like_none)
{
	uint64_t account = 0;

	open_account(NULL, 0, &account);
	become(COLLEAGUE);
	EXPECT_EQ(ENOENT, try_open(open_device(), NULL, 0, &account));
}

TEST_F(member, another_user_takes_no_share_under_the_same_key)
{
	int mine = open_one(shared_counter(0)), theirs;

	enter(mine, join(mine, "k"));
	simulate(shared_counter(0), 4000);
	become(COLLEAGUE);
	theirs = open_one(shared_counter(0));
	enter(theirs, join(theirs, "k"));
	simulate(shared_counter(0), 100);
	EXPECT_EQ(4100, earned(mine, 1).share.value);
	EXPECT_EQ(100, earned(theirs, 1).share.value);
	EXPECT_EQ(100, read_one(theirs).tally.value);
}

TEST_F(member, a_descriptor_keeps_its_openers_uid_and_rights)
{
	struct pmctl_ioc_counter spec = core_counter(0, 0);
	int members = open_device(), attaching = open_device(), roots;
	uint64_t account = 0;

	spec.config2 = 1;
	open_account(NULL, 0, &account);
	become(0);
	roots = open_device();
	ASSERT_EQ(0, try_open(members, &spec, 1, NULL));
	EXPECT_EQ(EPERM, read_one(members).status);
	become(COLLEAGUE);
	ASSERT_EQ(0, try_open(roots, &spec, 1, NULL));
	EXPECT_EQ(0, read_one(roots).status);
	EXPECT_EQ(0, try_open(attaching, NULL, 0, &account));
}

TEST_F(member, a_user_namespace_gives_no_privilege_and_takes_none_away)
{
	struct pmctl_ioc_counter spec = core_counter(0, 0);

	ASSERT_EQ(0, unshare(CLONE_NEWUSER));
	EXPECT_EQ(0, status_of(spec));
	spec.config1 = 1;
	EXPECT_EQ(EPERM, status_of(spec));
}

TEST_F(parameter, a_pmu_off_the_allow_list_is_refused)
{
	set_parameter(self, ALLOWED_PMUS, "nonesuch,soft*,hardwar," CORE_PMU "x");
	EXPECT_EQ(0, status_of(counter("software", PERF_COUNT_SW_PAGE_FAULTS, THREAD)));
	EXPECT_EQ(EPERM, status_of(core_counter(0, 0)));
	EXPECT_EQ(EPERM, status_of(counter("hardware", PERF_COUNT_HW_CPU_CYCLES, THREAD)));
	become(0);
	EXPECT_EQ(EPERM, status_of(shared_counter(0)));
}

TEST_F(parameter, a_generic_event_cannot_pick_a_pmu_off_the_allow_list)
{
	FILE *file = fopen("/sys/bus/event_source/devices/" CORE_PMU "/type", "re");
	struct pmctl_ioc_counter spec;
	char type[16];

	set_parameter(self, ALLOWED_PMUS, "hardware");
	must(file && fgets(type, sizeof(type), file) && !fclose(file));
	spec = counter("hardware", strtoull(type, NULL, 10) << 32, 0);
	EXPECT_EQ(EPERM, status_of(spec));
	write_as_root(ALLOWED_PMUS, "hardware," CORE_PMU);
	EXPECT_NE(EPERM, status_of(spec));
}

TEST_F(parameter, tracing_is_out_of_reach_even_for_root_and_if_listed)
{
	static const char *const names[] = { "tracepoint", "breakpoint", "kprobe", "uprobe" };
	int nr_tried = 0;
	char path[64];

	set_parameter(self, ALLOWED_PMUS, "*");
	become(0);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		snprintf(path, sizeof(path), "/sys/bus/event_source/devices/%s", names[i]);
		if (access(path, F_OK))
			continue;
		EXPECT_EQ(EPERM, status_of(counter(names[i], 1, THREAD)));
		EXPECT_EQ(EPERM, status_of(counter(names[i], 1, 0)));
		nr_tried++;
	}
	EXPECT_LT(0, nr_tried);
}

TEST_F(each_user, there_is_no_way_to_sample)
{
	int fd = open_one(core_counter(0, THREAD));
	uint64_t period = 1000;

	EXPECT_EQ(MAP_FAILED, mmap(NULL, 8192, PROT_READ, MAP_SHARED, fd, 0));
	EXPECT_EQ(ENOTTY, try_call(fd, PERF_EVENT_IOC_PERIOD, &period));
	EXPECT_EQ(-1, read(fd, &period, sizeof(period)));
	EXPECT_EQ(EPERM, status_of(counter("software", PERF_COUNT_SW_DUMMY, THREAD)));
	EXPECT_EQ(EPERM, status_of(counter("software", PERF_COUNT_SW_BPF_OUTPUT, 0)));
}

TEST_F(each_user, config1_needs_privilege)
{
	struct pmctl_ioc_counter spec = core_counter(0, THREAD);

	/* On Arm this bit opens the CPU's counters to user mode. */
	spec.config1 = 2;
	EXPECT_EQ(variant->uid != 0, status_of(spec) == EPERM);
}

TEST_F(each_user, config2_needs_privilege)
{
	struct pmctl_ioc_counter spec = shared_counter(0);

	spec.config2 = 1;
	EXPECT_EQ(variant->uid ? EPERM : 0, status_of(spec));
}

#ifdef __aarch64__
TEST_F(each_user, spare_bits_cannot_disguise_a_cmg_event)
{
	EXPECT_EQ(EPERM, status_of(counter(CORE_PMU, 0x103e0, 0)));
}

TEST_F(member, no_counter_stays_on_the_cpu_of_a_job_that_has_gone)
{
	int first, second;

	run_on(0, 1);
	first = open_one(shared_counter(1));
	become(COLLEAGUE);
	run_on(3, 3);
	second = open_one(shared_counter(3));
	simulate(shared_counter(0), 100);
	EXPECT_EQ(1, slots_in_use(1));
	close(first);
	simulate(shared_counter(0), 20);
	for (int cpu = 0; cpu < 4; cpu++)
		EXPECT_EQ(cpu == 3, slots_in_use(cpu));
	EXPECT_EQ(120, read_one(second).tally.value);
	EXPECT_EQ(0, gap(read_one(second).tally));
}

TEST_F(member, a_busy_counter_does_not_take_a_strangers_cpu)
{
	run_on(1, 1);
	take_free_slots(1);
	EXPECT_EQ(EBUSY, status_of(shared_counter(1)));
}
#else
TEST_F(each_user, the_any_thread_and_pin_bits_need_privilege)
{
	for (int bit = 19; bit <= 21; bit++)
		EXPECT_EQ(variant->uid != 0,
			  status_of(counter(CORE_PMU, 0x3c | 1U << bit, 0)) == EPERM);
	EXPECT_EQ(0, status_of(counter(CORE_PMU, 0x018400c4, 0)));
}

TEST_F(each_user, an_uncore_thread_filter_needs_privilege)
{
	EXPECT_EQ(variant->uid ? EPERM : 0, status_of(counter("uncore_imc_0", 0x80f04, 0)));
}
#endif

/* A child counts itself into @fd, becomes an ordinary user for good, and runs a copy of sh. */
static void count_across_exec(int fd, mode_t mode)
{
	struct pmctl_ioc_counter spec = core_counter(0, THREAD);
	int shell = open("/bin/sh", O_RDONLY | O_CLOEXEC), copy;
	char script[128];
	pid_t child;

	become(0);
	unlink("sh");
	copy = open("sh", O_WRONLY | O_CREAT | O_CLOEXEC, 0700);
	must(sendfile(copy, shell, NULL, 1 << 24) > 0 && !fchmod(copy, mode) && !close(copy));
	snprintf(script, sizeof(script), "echo %s %#llx 1 500 >%s", spec.pmu, spec.config, SIM_ADD);
	child = fork();
	if (!child) {
		must(!setresgid(MEMBER, MEMBER, MEMBER) && !setresuid(MEMBER, MEMBER, MEMBER));
		must(fd < 0 || !try_open(fd, &spec, 1, NULL));
		simulate(core_counter(0, 1), 7);
		execl("./sh", "sh", "-c", script, NULL);
		_exit(127);
	}
	wait_for_success(child);
	become(MEMBER);
}

TEST_F(member, a_thread_counter_stops_at_a_setuid_exec)
{
	int plain = open_device(), setuid = open_device();

	run_on(1, 1);
	count_across_exec(plain, 0755);
	count_across_exec(setuid, 04755);
	EXPECT_EQ(507, read_one(plain).tally.value);
	EXPECT_EQ(7, read_one(setuid).tally.value);
	EXPECT_EQ(ESRCH, read_one(setuid).status);
}

TEST_F(member, descendants_are_not_counted_past_a_setuid_exec)
{
	int fd;

	run_on(1, 1);
	fd = open_one(with_flags(core_counter(0, THREAD), PMCTL_COUNTER_DESCENDANTS));
	count_across_exec(-1, 04755);
	EXPECT_EQ(0, read_one(fd).tally.value);
	count_across_exec(-1, 0755);
	EXPECT_EQ(500, read_one(fd).tally.value);
}

static bool is_all(const void *memory, uint8_t byte, size_t size)
{
	for (const uint8_t *at = memory; size; size--) {
		if (*at++ != byte)
			return false;
	}
	return true;
}

TEST_F(member, every_byte_that_comes_out_is_defined)
{
	struct pmctl_ioc_info info;
	struct pmctl_ioc_reading readings[2];
	struct pmctl_ioc_earning earnings[2];
	int fd = open_one(counter("nonesuch", 0, 0));
	size_t length;

	memset(&info, 0xaa, sizeof(info));
	memset(readings, 0xaa, sizeof(readings));
	memset(earnings, 0xaa, sizeof(earnings));
	info.size = sizeof(info);
	ASSERT_EQ(0, try_call(fd, PMCTL_IOC_INFO, &info));
	ASSERT_EQ(0, try_read(fd, 0, readings, 2));
	ASSERT_EQ(0, try_read(fd, join(fd, "k"), earnings, 2));

	length = strlen(info.version);
	EXPECT_TRUE(is_all(info.version + length, 0, sizeof(info.version) - length));
	EXPECT_EQ(0, memcmp(readings,
			    &(struct pmctl_ioc_reading){ { 0 }, ENOENT, PMCTL_DOMAIN_CPU, -1, 0 },
			    sizeof(*readings)));
	EXPECT_EQ(0, memcmp(earnings, &(struct pmctl_ioc_earning){ .status = ENOENT },
			    sizeof(*earnings)));
	EXPECT_TRUE(is_all(&readings[1], 0xaa, sizeof(*readings)));
	EXPECT_TRUE(is_all(&earnings[1], 0xaa, sizeof(*earnings)));
}

TEST_F(member, a_topology_does_not_depend_on_what_memory_held)
{
	static uint8_t rooms[2][3][4096];
	struct pmctl_ioc_topology heads[2];

	for (int i = 0; i < 2; i++) {
		memset(rooms[i], i ? 0xaa : 0x55, sizeof(rooms[i]));
		memset(&heads[i], i ? 0xaa : 0x55, sizeof(heads[i]));
		heads[i].size = sizeof(heads[i]);
		heads[i].cpus = (uintptr_t)rooms[i][0];
		heads[i].nodes = (uintptr_t)rooms[i][1];
		heads[i].distances = (uintptr_t)rooms[i][2];
		ASSERT_EQ(0, try_call(open_one(shared_counter(i)), PMCTL_IOC_TOPOLOGY, &heads[i]));
	}
	EXPECT_EQ(0, memcmp(&heads[0].identity, &heads[1].identity, sizeof(heads->identity)));
	EXPECT_EQ(0,
		  memcmp(rooms[0][0], rooms[1][0], heads->nr_cpus * sizeof(struct pmctl_ioc_cpu)));
	EXPECT_EQ(0, memcmp(rooms[0][1], rooms[1][1],
			    heads->nr_nodes * sizeof(struct pmctl_ioc_node)));
}

TEST_F(parameter, the_quota_of_sets_refuses_cleanly_and_per_user)
{
	int first, waiting = open_device();

	set_parameter(self, PARAMETERS "max_user_sets", "2");
	first = open_account(NULL, 0, NULL);
	open_account(NULL, 0, NULL);
	EXPECT_EQ(EDQUOT, try_open(waiting, NULL, 0, NULL));
	become(COLLEAGUE);
	EXPECT_EQ(0, try_open(open_device(), NULL, 0, NULL));
	close(first);
	EXPECT_EQ(0, try_open(waiting, NULL, 0, NULL));
}

TEST_F(parameter, the_quota_of_counters_refuses_cleanly)
{
	struct pmctl_ioc_counter specs[] = { core_counter(0, 1), core_counter(1, 1),
					     core_counter(0, THREAD), core_counter(1, THREAD) };
	int fd = open_device();

	set_parameter(self, PARAMETERS "max_user_counters", "3");
	EXPECT_EQ(EDQUOT, try_open(fd, specs, 4, NULL));
	EXPECT_EQ(0, slots_in_use(1));
	EXPECT_EQ(0, try_open(fd, specs, 3, NULL));
	EXPECT_EQ(EDQUOT, try_open(open_device(), specs, 1, NULL));
}

static int count_refused_for_quota(const struct pmctl_ioc_counter *specs, uint32_t nr)
{
	struct pmctl_ioc_reading *readings = calloc(nr, sizeof(*readings));
	int refused = 0;

	must(readings && !try_read(open_account(specs, nr, NULL), 0, readings, nr));
	while (nr--)
		refused += readings[nr].status == EDQUOT;
	free(readings);
	return refused;
}

TEST_F(member, a_cpu_cannot_be_buried_in_events)
{
	static struct pmctl_ioc_counter specs[260];

	run_on(1, 1);
	for (int i = 0; i < 260; i++)
		specs[i] = with_flags(counter(CORE_PMU, 0x1000 + i, 1), PMCTL_COUNTER_ROTATE);
	EXPECT_EQ(4, count_refused_for_quota(specs, 260));
}

TEST_F(member, a_thread_cannot_be_buried_in_events)
{
	static struct pmctl_ioc_counter specs[1030];

	for (int i = 0; i < 1030; i++)
		specs[i] = with_flags(counter("software", PERF_COUNT_SW_TASK_CLOCK, THREAD),
				      PMCTL_COUNTER_DESCENDANTS);
	EXPECT_EQ(6, count_refused_for_quota(specs, 1030));
}

static uint32_t join_until_refused(int fd, int *err)
{
	uint32_t nr = 0, handle;

	while (!(*err = try_join(fd, &nr, sizeof(nr), &handle)))
		nr++;
	return nr;
}

TEST_F(parameter, the_quota_of_memory_refuses_cleanly)
{
	int fd = open_one(shared_counter(0)), err;
	uint32_t nr, handle = 1;

	set_parameter(self, PARAMETERS "max_user_bytes", "10000");
	nr = join_until_refused(fd, &err);
	EXPECT_EQ(EDQUOT, err);
	while (!(err = try_mark(fd, PMCTL_IOC_ENTER, handle, NULL, 0)))
		handle++;
	EXPECT_EQ(EDQUOT, err);
	EXPECT_EQ(0, earned(fd, handle).flags);
	close(fd);
	EXPECT_EQ(nr, join_until_refused(open_one(shared_counter(0)), &err));
}

TEST_F(parameter, a_request_counts_against_the_users_memory)
{
	static struct pmctl_ioc_counter specs[200];

	for (size_t i = 0; i < ARRAY_SIZE(specs); i++)
		specs[i] = counter("nonesuch", 0, THREAD);
	set_parameter(self, PARAMETERS "max_user_bytes", "10000");
	EXPECT_EQ(EDQUOT, try_open(open_device(), specs, 200, NULL));
	EXPECT_EQ(0, try_open(open_device(), specs, 100, NULL));
}

TEST_F(member, an_account_has_a_last_key)
{
	struct pmctl_ioc_info info = { .size = sizeof(info) };
	int fd = open_account(NULL, 0, NULL), err;

	ASSERT_EQ(0, try_call(fd, PMCTL_IOC_INFO, &info));
	EXPECT_EQ(info.max_keys, join_until_refused(fd, &err));
	EXPECT_EQ(EDQUOT, err);
}

TEST_HARNESS_MAIN
