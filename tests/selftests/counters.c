// SPDX-License-Identifier: MIT
/* What thread and domain counters count, also when the hardware runs out of counters. */

#include "harness.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>

static void touch_pages(size_t nr)
{
	size_t page = sysconf(_SC_PAGESIZE);
	char *memory = mmap(NULL, nr * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	must(memory != MAP_FAILED);
	madvise(memory, nr * page, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < nr; i++)
		memory[i * page] = 1;
}

/* Runs a shell script, in which "add N" makes core event 0 happen on CPU 1. */
static int run_script(const char *script)
{
	char text[256];
	int status;
	pid_t child;

	snprintf(text, sizeof(text), "add() { echo %s %#llx 1 $1 >%s; }; %s", CORE_PMU,
		 core_counter(0, 1).config, SIM_ADD, script);
	child = fork();
	if (!child) {
		/* Unequal ids would make this a set-id exec. */
		must(!setresgid(getegid(), getegid(), getegid()));
		must(!setresuid(geteuid(), geteuid(), geteuid()));
		execl("/bin/sh", "sh", "-c", text, NULL);
		_exit(127);
	}
	must(waitpid(child, &status, 0) == child);
	return status;
}

TEST_F(each_user, a_cpu_counter_counts_its_cpu_at_any_paranoid_level)
{
	int fd = open_one(core_counter(0, 2));
	struct pmctl_ioc_reading reading;

	simulate(core_counter(0, 2), 1000);
	simulate(core_counter(0, 3), 7);
	reading = read_one(fd);
	EXPECT_EQ(1000, reading.tally.value);
	EXPECT_LT(0, reading.tally.running);
	EXPECT_EQ(0, gap(reading.tally));
	EXPECT_EQ(PMCTL_DOMAIN_CPU, reading.scope);
	EXPECT_EQ(2, reading.domain);
}

TEST_F(each_user, any_cpu_names_its_whole_domain)
{
	int fd = open_one(shared_counter(6));
	struct pmctl_ioc_reading reading;

	simulate(shared_counter(4), (1ULL << 53) + 1);
	simulate(shared_counter(3), 7);
	reading = read_one(fd);
	EXPECT_EQ((1ULL << 53) + 1, reading.tally.value);
	EXPECT_EQ(SHARED_SCOPE, reading.scope);
	EXPECT_EQ(1, reading.domain);
}

TEST_F(each_user, reading_resets_nothing)
{
	int fd = open_one(shared_counter(0));

	for (uint64_t i = 1; i <= 3; i++) {
		simulate(shared_counter(0), 10);
		EXPECT_EQ(10 * i, read_one(fd).tally.value);
	}
}

TEST_F(each_user, generic_events_are_reachable)
{
	int fd = open_one(counter("hardware", PERF_COUNT_HW_CPU_CYCLES, 1));

	simulate(counter(CORE_PMU, CYCLES, 1), 55);
	EXPECT_EQ(55, read_one(fd).tally.value);
	EXPECT_EQ(0, status_of(counter("hw_cache", PERF_COUNT_HW_CACHE_L1D, THREAD)));
}

TEST_F(each_user, one_read_covers_every_cpu_and_pmu)
{
	struct pmctl_ioc_counter specs[3 * LAB_CPUS];
	struct pmctl_ioc_reading readings[3 * LAB_CPUS] = {};
	int fd;

	for (int cpu = 0; cpu < LAB_CPUS; cpu++) {
		specs[cpu] = core_counter(0, cpu);
		specs[LAB_CPUS + cpu] = shared_counter(cpu);
		specs[2 * LAB_CPUS + cpu] = counter("software", PERF_COUNT_SW_CPU_CLOCK, cpu);
	}
	fd = open_account(specs, 3 * LAB_CPUS, NULL);
	for (int cpu = 0; cpu < LAB_CPUS; cpu++) {
		simulate(core_counter(0, cpu), 100 + cpu);
		simulate(shared_counter(cpu), cpu);
	}
	ASSERT_EQ(0, try_read(fd, 0, readings, 3 * LAB_CPUS));
	for (int cpu = 0; cpu < LAB_CPUS; cpu++) {
		EXPECT_EQ(100 + cpu, readings[cpu].tally.value);
		EXPECT_EQ(cpu < 4 ? 6 : 22, readings[LAB_CPUS + cpu].tally.value);
		EXPECT_LT(0, readings[2 * LAB_CPUS + cpu].tally.value);
	}
}

TEST_F(member, a_set_holds_4096_counters)
{
	static struct pmctl_ioc_counter specs[4096];
	static struct pmctl_ioc_reading readings[4096];
	int fd;

	run_on(0, 0);
	for (int i = 0; i < 4096; i++)
		specs[i] = core_counter(i % 8, 0);
	fd = open_account(specs, 4096, NULL);
	simulate(core_counter(7, 0), 5);
	ASSERT_EQ(0, try_read(fd, 0, readings, 4096));
	EXPECT_EQ(5, readings[4095].tally.value);
}

TEST_F(member, a_user_holds_4096_sets)
{
	struct rlimit files = { 8192, 8192 };
	uint64_t account = 0;

	become(0);
	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &files));
	become(MEMBER);
	open_account(NULL, 0, &account);
	for (int i = 0; i < 4096; i++)
		ASSERT_EQ(0, try_open(open_device(), NULL, 0, &account));
}

TEST_F(member, users_share_one_hardware_counter_and_each_starts_from_zero)
{
	int first = open_one(core_counter(0, 1)), second;

	simulate(core_counter(0, 1), 100);
	become(COLLEAGUE);
	second =
		open_one(with_flags(core_counter(0, 1), PMCTL_COUNTER_USER | PMCTL_COUNTER_KERNEL));
	simulate(core_counter(0, 1), 11);
	EXPECT_EQ(1, slots_in_use(1));
	EXPECT_EQ(111, read_one(first).tally.value);
	EXPECT_EQ(11, read_one(second).tally.value);
	close(first);
	EXPECT_EQ(1, slots_in_use(1));
	close(second);
	EXPECT_EQ(0, slots_in_use(1));
}

#ifdef __aarch64__
TEST_F(each_user, a_cmg_needs_one_counter_however_it_is_named)
{
	open_one(shared_counter(5));
	open_one(shared_counter(4));
	open_one(with_flags(shared_counter(7), PMCTL_COUNTER_USER));
	for (int cpu = 4; cpu < 8; cpu++)
		EXPECT_EQ(cpu == 5, slots_in_use(cpu));
}

TEST_F(each_user, a_cmg_counter_finds_a_cpu_with_room)
{
	int fd;

	take_free_slots(4);
	fd = open_one(shared_counter(4));
	simulate(shared_counter(4), 9);
	EXPECT_EQ(9, read_one(fd).tally.value);
	EXPECT_EQ(0, gap(read_one(fd).tally));
}

/* The simulator has its own list of these events. */
TEST_F(member, an_event_has_cmg_scope_exactly_if_another_core_sees_it)
{
	int nr_wide = 0;

	run_on(0, 0);
	for (uint64_t code = 0x300; code < 0x400; code++) {
		int fd = open_one(counter(CORE_PMU, code, 0));
		struct pmctl_ioc_reading reading;

		simulate(counter(CORE_PMU, code, 1), 1);
		reading = read_one(fd);
		EXPECT_EQ(reading.tally.value ? PMCTL_DOMAIN_CMG : PMCTL_DOMAIN_CPU, reading.scope);
		nr_wide += reading.scope == PMCTL_DOMAIN_CMG;
		close(fd);
	}
	EXPECT_EQ(18, nr_wide);
}

TEST_F(each_user, energy_events_have_their_units)
{
	EXPECT_EQ(8, read_one(open_one(counter(CORE_PMU, 0x1e0, THREAD))).nanojoules);
	EXPECT_EQ(32, read_one(open_one(counter(CORE_PMU, 0x3e0, 0))).nanojoules);
	EXPECT_EQ(256, read_one(open_one(counter(CORE_PMU, 0x3e8, 0))).nanojoules);
	EXPECT_EQ(0, read_one(open_one(core_counter(0, 0))).nanojoules);
}
#else
TEST_F(each_user, an_uncore_box_needs_one_counter_however_it_is_named)
{
	/* A box has four counters. */
	for (int i = 0; i < 8; i++)
		EXPECT_EQ(0, read_one(open_one(counter("uncore_imc_0", 0xf04, 4 + i % 4))).status);
}
#endif

TEST_F(each_user, a_counter_without_a_slot_is_busy_until_one_is_free)
{
	struct rival rival = take_free_slots(1);
	int fd = open_one(core_counter(0, 1));
	struct pmctl_ioc_reading busy, retried, later;

	simulate(core_counter(0, 1), 1000);
	busy = read_one(fd);
	EXPECT_EQ(EBUSY, busy.status);
	EXPECT_EQ(0, busy.tally.value);
	EXPECT_EQ(0, busy.tally.running);
	EXPECT_LT(0, busy.tally.enabled);

	give_back(&rival);
	retried = read_one(fd);
	simulate(core_counter(0, 1), 5);
	later = read_one(fd);
	EXPECT_EQ(0, retried.status);
	EXPECT_EQ(5, later.tally.value);
	EXPECT_EQ(gap(retried.tally), gap(later.tally));
}

TEST_F(each_user, rotating_counters_take_turns_and_say_so)
{
	struct pmctl_ioc_counter specs[2 * MAX_SLOTS];
	struct pmctl_ioc_reading readings[2 * MAX_SLOTS] = {};
	int fd, nr_sliced = 0;

	run_on(1, 1);
	for (int i = 0; i < 2 * MAX_SLOTS; i++)
		specs[i] = with_flags(core_counter(i, i % 2 ? 1 : THREAD), PMCTL_COUNTER_ROTATE);
	/* Ten of them compete for the CPU's context, where perf rotates first. */
	specs[0].cpu = 1;
	specs[2].cpu = 1;
	fd = open_account(specs, 2 * MAX_SLOTS, NULL);
	while (nr_sliced < 10) {
		ASSERT_EQ(0, try_read(fd, 0, readings, 2 * MAX_SLOTS));
		nr_sliced = 0;
		for (int i = 0; i < 2 * MAX_SLOTS; i++) {
			ASSERT_EQ(0, readings[i].status);
			ASSERT_LE(readings[i].tally.running, readings[i].tally.enabled);
			nr_sliced += specs[i].cpu == 1 && readings[i].tally.running &&
				     gap(readings[i].tally);
		}
	}
	EXPECT_LT(0, gap(readings[4].tally));
}

TEST_F(each_user, a_thread_counter_follows_its_thread)
{
	int fd;

	run_on(1, 1);
	fd = open_one(core_counter(0, THREAD));
	simulate(core_counter(0, 1), 100);
	simulate(core_counter(0, 5), 7);
	EXPECT_EQ(100, mark_one(fd).value);
	run_on(5, 5);
	simulate(core_counter(0, 5), 20);
	EXPECT_EQ(120, mark_one(fd).value);
	EXPECT_EQ(120, read_one(fd).tally.value);
}

TEST_F(each_user, a_mark_brings_the_times_up_to_date)
{
	int fd = open_one(core_counter(0, THREAD));
	struct pmctl_ioc_tally first = mark_one(fd), between = read_one(fd).tally;
	struct pmctl_ioc_tally last = mark_one(fd);

	EXPECT_LT(first.running, between.running);
	EXPECT_LT(between.running, last.running);
	EXPECT_EQ(gap(first), gap(last));
}

TEST_F(each_user, a_mark_returns_any_number_of_counters_in_order)
{
	struct pmctl_ioc_counter specs[20];
	struct pmctl_ioc_tally tallies[20] = {};
	int fd;

	for (int i = 0; i < 20; i++)
		specs[i] = counter(i % 3 ? "software" : "nonesuch", PERF_COUNT_SW_PAGE_FAULTS,
				   THREAD);
	fd = open_account(specs, 20, NULL);
	touch_pages(50);
	ASSERT_EQ(0, try_mark(fd, PMCTL_IOC_LEAVE, 0, tallies, 20));
	for (int i = 0; i < 20; i++)
		EXPECT_EQ(i % 3 != 0, tallies[i].value >= 50);
}

TEST_F(each_user, modes_are_told_apart)
{
	struct pmctl_ioc_counter faults = counter("software", PERF_COUNT_SW_PAGE_FAULTS, THREAD);
	int user = open_one(with_flags(faults, PMCTL_COUNTER_USER));
	int kernel = open_one(with_flags(faults, PMCTL_COUNTER_KERNEL));

	touch_pages(200);
	EXPECT_LE(200, read_one(user).tally.value);
	EXPECT_GT(100, read_one(kernel).tally.value);
	EXPECT_EQ(0, read_one(kernel).status);
}

TEST_F(each_user, an_evicted_thread_counter_shows_a_gap_and_comes_back)
{
	struct pmctl_ioc_tally before, during, after, later;
	struct rival rival;
	int fd;

	run_on(1, 1);
	fd = open_one(core_counter(0, THREAD));
	simulate(core_counter(0, 1), 100);
	before = mark_one(fd);
	rival = take_free_slots(1);
	simulate(core_counter(0, 1), 5000);
	during = mark_one(fd);
	EXPECT_LT(gap(during), gap(mark_one(fd)));
	EXPECT_EQ(EBUSY, read_one(fd).status);
	give_back(&rival);
	after = mark_one(fd);
	simulate(core_counter(0, 1), 1);
	later = mark_one(fd);

	EXPECT_LT(gap(before), gap(during));
	EXPECT_LT(gap(during), gap(after));
	EXPECT_EQ(gap(after), gap(later));
	EXPECT_EQ(101, later.value);
}

static void *mark_from_here(void *fd)
{
	run_on(2, 2);
	simulate(core_counter(0, 2), 9000);
	return mark_one(*(int *)fd).value == 100 ? fd : NULL;
}

TEST_F(each_user, another_thread_reads_the_owners_count)
{
	pthread_t thread;
	void *result;
	int fd;

	run_on(1, 1);
	fd = open_one(core_counter(0, THREAD));
	simulate(core_counter(0, 1), 100);
	ASSERT_EQ(0, pthread_create(&thread, NULL, mark_from_here, &fd));
	ASSERT_EQ(0, pthread_join(thread, &result));
	EXPECT_NE(NULL, result);
}

TEST_F(each_user, descendants_count_from_exec_even_if_killed)
{
	int fd;

	run_on(1, 1);
	fd = open_one(with_flags(core_counter(0, THREAD), PMCTL_COUNTER_DESCENDANTS));
	simulate(core_counter(0, 1), 5000);
	EXPECT_EQ(SIGKILL, run_script("add 1; (add 20; (add 300)); kill -9 $$"));
	EXPECT_EQ(321, read_one(fd).tally.value);
	EXPECT_EQ(321, mark_one(fd).value);
}

TEST_F(each_user, every_one_of_several_children_is_counted)
{
	int fd;

	run_on(1, 1);
	fd = open_one(with_flags(core_counter(0, THREAD), PMCTL_COUNTER_DESCENDANTS));
	for (int i = 1; i <= 4; i++) {
		EXPECT_EQ(0, run_script("add 10"));
		EXPECT_EQ(10 * i, read_one(fd).tally.value);
	}
}

TEST_F(each_user, descendants_without_a_slot_show_a_gap)
{
	struct pmctl_ioc_reading reading;
	struct rival rival;
	int fd;

	run_on(1, 1);
	fd = open_one(with_flags(core_counter(0, THREAD), PMCTL_COUNTER_DESCENDANTS));
	rival = take_free_slots(1);
	EXPECT_EQ(0, run_script("add 500"));
	reading = read_one(fd);
	EXPECT_EQ(0, reading.tally.running);
	EXPECT_LT(0, reading.tally.enabled);
	give_back(&rival);
	EXPECT_EQ(0, run_script("add 3"));
	EXPECT_EQ(3, read_one(fd).tally.value);
}

/* The cycles event has a counter of its own, so it fits although an older event does not. */
static void retry_beside_cycles(struct __test_metadata *_metadata, int cpu)
{
	struct pmctl_ioc_tally before;
	int busy, cycles;

	run_on(1, 1);
	take_free_slots(1);
	busy = open_one(core_counter(0, cpu));
	cycles = open_one(counter("hardware", PERF_COUNT_HW_CPU_CYCLES, cpu));
	before = read_one(cycles).tally;
	EXPECT_EQ(EBUSY, read_one(busy).status);
	simulate(counter(CORE_PMU, CYCLES, 1), 55);
	EXPECT_EQ(55, read_one(cycles).tally.value);
	EXPECT_EQ(gap(before), gap(read_one(cycles).tally));
}

TEST_F(member, retrying_a_cpu_counter_evicts_no_other)
{
	retry_beside_cycles(_metadata, 1);
}

TEST_F(member, retrying_a_thread_counter_evicts_no_other)
{
	retry_beside_cycles(_metadata, THREAD);
}

TEST_F(member, a_thread_counter_can_keep_to_any_one_cpu)
{
	uint32_t flags = PMCTL_COUNTER_ON_CPU | PMCTL_COUNTER_ROTATE;
	int fd;

	run_on(1, 1);
	fd = open_one(with_flags(core_counter(0, 5), flags));
	simulate(core_counter(0, 1), 7);
	simulate(core_counter(0, 5), 7);
	EXPECT_EQ(0, mark_one(fd).running);
	EXPECT_LT(0, mark_one(fd).enabled);
	run_on(5, 5);
	simulate(core_counter(0, 5), 100);
	EXPECT_EQ(100, mark_one(fd).value);
	EXPECT_EQ(PMCTL_DOMAIN_THREAD, read_one(fd).scope);
	EXPECT_EQ(ENODEV, status_of(with_flags(core_counter(0, 4096), flags)));
}

TEST_F(member, descendants_show_on_which_cpu_they_ran)
{
	uint32_t flags = PMCTL_COUNTER_ON_CPU | PMCTL_COUNTER_DESCENDANTS;
	int fds[2];

	run_on(1, 1);
	for (int i = 0; i < 2; i++)
		fds[i] = open_one(with_flags(counter("software", PERF_COUNT_SW_DUMMY, i), flags));
	EXPECT_EQ(0, run_script(":"));
	EXPECT_EQ(0, read_one(fds[0]).tally.running);
	EXPECT_LT(0, read_one(fds[1]).tally.running);
}

#ifdef __aarch64__
TEST_F(member, a_cmg_counters_cpu_stays_out_of_deep_idle_wherever_it_moves)
{
	int first, second;

	run_on(4, 4);
	first = open_one(shared_counter(4));
	run_on(5, 5);
	second = open_one(shared_counter(5));
	write_file(SIM "add_in_idle", CORE_PMU " 0x3e0 7 100");
	close(first);
	write_file(SIM "add_in_idle", CORE_PMU " 0x3e0 7 20");
	EXPECT_EQ(120, read_one(second).tally.value);
}

TEST(a_cpu_may_idle_deeply_again_when_the_counter_has_gone)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_RAW, .config = SHARED_EVENT };
	uint64_t value = 1;
	int fd;

	close(open_one(shared_counter(4)));
	fd = (int)syscall(SYS_perf_event_open, &attr, -1, 4, -1, 0);
	write_file(SIM "add_in_idle", CORE_PMU " 0x3e0 7 100");
	ASSERT_EQ(sizeof(value), read(fd, &value, sizeof(value)));
	/* A kernel without power management has no deep idle. */
	EXPECT_EQ(access("/sys/devices/system/cpu/cpu4/power", F_OK) ? 100 : 0, value);
}
#endif

TEST_HARNESS_MAIN
