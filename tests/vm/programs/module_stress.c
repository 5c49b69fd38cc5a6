// SPDX-License-Identifier: MIT
/*
 * module_stress SEED ROUNDS: 32 processes open, read and share counters. Each round kills some of
 * them and takes a CPU away or brings it back. Run as root; the workers are an ordinary user.
 *
 * One more account stays inside all along, so it sees all that there was to share. In the end the
 * shares must add up to that, and that must be what the simulator was told.
 */

#include "../../selftests/dice.h"

#include <stdatomic.h>
#include <sys/mman.h>

#define NR_WORKERS 32
#define KILLS_PER_ROUND 4
#define NR_ACCOUNTS 8
#define WITNESS NR_ACCOUNTS
#define MAX_OWN 4

/* The first is told what to count. The others run by themselves; the last loses all its CPUs. */
enum {
	TOLD,
	RUNNING,
	FRAGILE,
	NR_SHARED
};

#ifdef __aarch64__
#define RUNNING_EVENT 0x3e8
#else
#define RUNNING_EVENT 3
#endif

static struct pmctl_ioc_counter shared[NR_SHARED];
static uint64_t accounts[NR_ACCOUNTS + 1];
static int fds[NR_ACCOUNTS + 1];
static pid_t workers[NR_WORKERS];
static uint32_t handle;
static atomic_ulong *nr_spans;

/* Counters of a worker's own, which compete with the others and move as their holders go. */
static void use_own_set(void)
{
	struct pmctl_ioc_counter specs[MAX_OWN];
	struct pmctl_ioc_reading readings[MAX_OWN];
	struct pmctl_ioc_tally tallies[MAX_OWN];
	int fd;

	for (int i = 0; i < MAX_OWN; i++)
		specs[i] = random_counter(one_in(2));
	fd = open_account(specs, MAX_OWN, NULL);
	must(!try_mark(fd, PMCTL_IOC_ENTER, join(fd, "own"), tallies, MAX_OWN));
	usleep(roll(20000));
	must(!try_read(fd, 0, readings, MAX_OWN));
	close(fd);
}

static void share_for_a_while(void)
{
	struct pmctl_ioc_earning earnings[NR_SHARED];
	int fd = attach(accounts[roll(NR_ACCOUNTS)]);

	do {
		enter(fd, handle);
		usleep(roll(20000));
		must(!one_in(4) || !try_read(fd, handle, earnings, NR_SHARED));
		leave(fd, handle);
		/* A thread that marks without sleeping reads a CMG through counters of its own. */
		while (one_in(3)) {
			enter(fd, handle);
			leave(fd, handle);
			atomic_fetch_add(nr_spans, 1);
		}
		atomic_fetch_add(nr_spans, 1);
		usleep(roll(40000));
	} while (!one_in(8));
	close(fd);
}

static pid_t start_worker(void)
{
	long seed = lrand48();
	pid_t child = fork();

	must(child >= 0);
	if (child)
		return child;
	srand48(seed);
	for (;;) {
		/* CPU 0 stays online, so this mask is never empty. */
		run_on(0, (int)roll(LAB_CPUS));
		if (one_in(2))
			use_own_set();
		else
			share_for_a_while();
	}
}

static void kill_worker(pid_t worker)
{
	int status = 0;

	must(!kill(worker, SIGKILL) && waitpid(worker, &status, 0) == worker);
	must(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
}

static void start_running(struct pmctl_ioc_counter spec)
{
	char line[128];

	snprintf(line, sizeof(line), "%s %#llx %d 1000000007\n", spec.pmu, spec.config, spec.cpu);
	write_file(SIM "rate", line);
}

static void set_up(void)
{
	nr_spans = mmap(NULL, sizeof(*nr_spans), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			-1, 0);
	must(nr_spans != MAP_FAILED);
	shared[TOLD] = shared_counter(1);
	shared[RUNNING] = counter(SHARED_PMU, RUNNING_EVENT, 2);
	shared[FRAGILE] = counter(SHARED_PMU, RUNNING_EVENT, 4);
	start_running(shared[RUNNING]);
	start_running(shared[FRAGILE]);

	become(MEMBER);
	for (int i = 0; i <= NR_ACCOUNTS; i++) {
		fds[i] = open_account(shared, NR_SHARED, &accounts[i]);
		handle = join(fds[i], "job");
	}
	enter(fds[WITNESS], handle);
	for (int i = 0; i < NR_WORKERS; i++)
		workers[i] = start_worker();
}

/* Returns what it told the simulator. */
static uint64_t play_round(bool *offline, int cpu)
{
	struct pmctl_ioc_reading readings[NR_SHARED] = {};
	uint64_t count = 1 + roll(1000);

	offline[cpu] = !offline[cpu];
	set_online(cpu, !offline[cpu]);
	for (int i = 0; i < KILLS_PER_ROUND; i++) {
		pid_t *worker = &workers[roll(NR_WORKERS)];

		kill_worker(*worker);
		*worker = start_worker();
	}
	must(!try_read(fds[WITNESS], 0, readings, NR_SHARED));
	if (readings[TOLD].status)
		return 0;
	simulate(shared[TOLD], count);
	return count;
}

static void check_shares(uint64_t told)
{
	struct pmctl_ioc_earning earnings[NR_ACCOUNTS + 1][NR_SHARED] = {};

	for (int i = 0; i <= NR_ACCOUNTS; i++)
		must(!try_read(fds[i], handle, earnings[i], NR_SHARED));
	for (int which = 0; which < NR_SHARED; which++) {
		struct pmctl_ioc_tally whole = earnings[WITNESS][which].view, sum = {};

		for (int i = 0; i <= NR_ACCOUNTS; i++) {
			must(!(earnings[i][which].flags & PMCTL_IOC_EARNING_INSIDE));
			sum.value += earnings[i][which].share.value;
			sum.enabled += earnings[i][which].share.enabled;
		}
		printf("stress: counter %d: %llu counted, %llu in shares, %llu of %llu ms missed\n",
		       which, whole.value, sum.value, gap(whole) / 1000000ULL,
		       whole.enabled / 1000000);
		must(!fflush(stdout));
		must(sum.value == whole.value && sum.enabled == whole.enabled);
		must(earnings[WITNESS][which].share.value < whole.value);
	}
	must(earnings[WITNESS][TOLD].view.value == told);
	must(gap(earnings[WITNESS][FRAGILE].view));
}

int main(int argc, char **argv)
{
	/* Every run moves each counter, and then empties the second domain. */
	static const int opening[] = { 1, 2, 4, 5, 6, 7 };
	bool offline[LAB_CPUS] = {};
	unsigned long nr_rounds;
	uint64_t told = 0;

	must(argc == 3);
	srand48((long)number_argument(argv[1]));
	nr_rounds = number_argument(argv[2]);
	set_up();
	for (unsigned long i = 0; i < nr_rounds; i++)
		told += play_round(offline, i < COUNT_OF(opening) ? opening[i] :
								    1 + (int)roll(LAB_CPUS - 1));
	for (int i = 0; i < NR_WORKERS; i++)
		kill_worker(workers[i]);
	leave(fds[WITNESS], handle);
	for (int cpu = 1; cpu < LAB_CPUS; cpu++)
		set_online(cpu, true);

	printf("stress: seed %s: %lu hotplugs, %lu kills, %lu spans\n", argv[1], nr_rounds,
	       nr_rounds * KILLS_PER_ROUND + NR_WORKERS, atomic_load(nr_spans));
	check_shares(told);
	return 0;
}
