// SPDX-License-Identifier: MIT
/* Accounts, keys and the 1/n rule. */

#include "harness.h"

#include <pthread.h>

#define INSIDE PMCTL_IOC_EARNING_INSIDE
#define ENTERED PMCTL_IOC_EARNING_ENTERED

/* An account with one shared counter, joined to one key. */
struct rank {
	int fd;
	uint32_t handle;
	uint64_t account;
};

static struct rank new_rank(int cpu, const char *key)
{
	struct pmctl_ioc_counter spec = shared_counter(cpu);
	struct rank rank = {};

	rank.fd = open_account(&spec, 1, &rank.account);
	rank.handle = join(rank.fd, key);
	return rank;
}

static struct pmctl_ioc_earning earned_by(struct rank rank)
{
	return earned(rank.fd, rank.handle);
}

static void happen(uint64_t count)
{
	simulate(shared_counter(0), count);
}

TEST_F(each_user, only_time_inside_earns)
{
	struct rank rank = new_rank(0, "k");

	happen(1);
	EXPECT_EQ(0, earned_by(rank).flags);
	enter(rank.fd, rank.handle);
	happen(20);
	EXPECT_EQ(20, earned_by(rank).share.value);
	EXPECT_EQ(INSIDE | ENTERED, earned_by(rank).flags);
	leave(rank.fd, rank.handle);
	happen(300);
	EXPECT_EQ(20, earned_by(rank).share.value);
	EXPECT_EQ(ENTERED, earned_by(rank).flags);
	EXPECT_EQ(earned_by(rank).view.enabled, earned_by(rank).share.running);
}

TEST_F(each_user, overlapping_accounts_split_the_overlap)
{
	struct rank a = new_rank(0, "k"), b = new_rank(3, "k");

	enter(a.fd, a.handle);
	happen(1000);
	enter(b.fd, b.handle);
	happen(200);
	leave(a.fd, a.handle);
	happen(30);
	leave(b.fd, b.handle);

	EXPECT_EQ(1100, earned_by(a).share.value);
	EXPECT_EQ(130, earned_by(b).share.value);
	EXPECT_EQ(1200, earned_by(a).view.value);
	EXPECT_EQ(230, earned_by(b).view.value);
	EXPECT_GT(earned_by(a).view.enabled, earned_by(a).share.enabled);
	EXPECT_EQ(0, gap(earned_by(a).share));
}

TEST_F(each_user, remainders_of_counts_and_time_are_not_lost)
{
	struct rank ranks[] = { new_rank(0, "k"), new_rank(1, "k"), new_rank(2, "k") };
	uint64_t counts = 0, time = 0;

	enter(ranks[0].fd, ranks[0].handle);
	for (int round = 0; round < 50; round++) {
		for (int i = 1; i < 3; i++) {
			enter(ranks[i].fd, ranks[i].handle);
			happen(1);
		}
		for (int i = 1; i < 3; i++) {
			leave(ranks[i].fd, ranks[i].handle);
			happen(7);
		}
	}
	leave(ranks[0].fd, ranks[0].handle);
	for (int i = 0; i < 3; i++) {
		counts += earned_by(ranks[i]).share.value;
		time += earned_by(ranks[i]).share.enabled;
	}
	EXPECT_EQ(50 * 16, counts);
	EXPECT_EQ(earned_by(ranks[0]).view.enabled, time);
}

TEST_F(each_user, other_keys_and_domains_take_nothing)
{
	struct rank ranks[] = { new_rank(0, "k"), new_rank(0, "K"), new_rank(4, "k") };

	for (int i = 0; i < 3; i++)
		enter(ranks[i].fd, ranks[i].handle);
	happen(100);
	EXPECT_EQ(100, earned_by(ranks[0]).share.value);
	EXPECT_EQ(100, earned_by(ranks[1]).share.value);
	EXPECT_EQ(0, earned_by(ranks[2]).share.value);
}

TEST_F(each_user, an_account_counts_once_however_many_descriptors_are_inside)
{
	struct rank a = new_rank(0, "k"), b = new_rank(0, "k");
	int first = attach(a.account), second = attach(a.account);

	EXPECT_EQ(a.handle, join(second, "k"));
	enter(b.fd, b.handle);
	enter(first, a.handle);
	enter(second, a.handle);
	happen(100);
	leave(first, a.handle);
	happen(20);
	leave(second, a.handle);
	happen(3000);
	EXPECT_EQ(60, earned_by(a).share.value);
	EXPECT_EQ(60, earned(first, a.handle).share.value);
}

TEST_F(each_user, a_counter_that_is_listed_twice_does_not_share_with_itself)
{
	struct pmctl_ioc_counter specs[] = { shared_counter(0), counter("nonesuch", 0, 0),
					     shared_counter(2) };
	struct pmctl_ioc_earning earnings[3] = {};
	int fd = open_account(specs, 3, NULL);
	uint32_t handle = join(fd, "k");

	enter(fd, handle);
	happen(100);
	leave(fd, handle);
	ASSERT_EQ(0, try_read(fd, handle, earnings, 3));
	EXPECT_EQ(100, earnings[0].share.value);
	EXPECT_EQ(ENOENT, earnings[1].status);
	EXPECT_EQ(100, earnings[2].share.value);
}

TEST_F(each_user, spans_nest_and_cross)
{
	struct rank rank = new_rank(0, "a");
	uint32_t b = join(rank.fd, "b");

	enter(rank.fd, rank.handle);
	enter(rank.fd, rank.handle);
	happen(1);
	enter(rank.fd, b);
	leave(rank.fd, rank.handle);
	happen(20);
	leave(rank.fd, rank.handle);
	happen(300);
	leave(rank.fd, b);
	EXPECT_EQ(21, earned_by(rank).share.value);
	EXPECT_EQ(320, earned(rank.fd, b).share.value);
}

TEST_F(each_user, a_mask_picks_the_domain_and_a_move_is_flagged)
{
	cpu_set_t masks[] = { cpu_range(0, 3), cpu_range(4, 7) };
	struct pmctl_ioc_counter specs[] = { shared_counter(0), shared_counter(4) };
	struct pmctl_ioc_earning earnings[2] = {};
	uint32_t handle;
	int fd;

	for (int i = 0; i < 2; i++) {
		specs[i].enter_cpus = (uintptr_t)&masks[i];
		specs[i].enter_cpus_size = sizeof(masks[i]);
	}
	fd = open_account(specs, 2, NULL);
	handle = join(fd, "k");
	run_on(6, 6);
	enter(fd, handle);
	simulate(specs[0], 1);
	simulate(specs[1], 20);
	run_on(1, 1);
	leave(fd, handle);
	ASSERT_EQ(0, try_read(fd, handle, earnings, 2));
	EXPECT_EQ(0, earnings[0].flags);
	EXPECT_EQ(0, earnings[0].view.value);
	EXPECT_EQ(ENTERED | PMCTL_IOC_EARNING_MOVED, earnings[1].flags);
	EXPECT_EQ(20, earnings[1].share.value);
}

TEST_F(member, a_visit_to_another_domain_is_flagged_and_roaming_within_one_is_not)
{
	struct pmctl_ioc_counter spec = shared_counter(0);
	cpu_set_t mask = cpu_range(0, 3);
	int fd;

	spec.enter_cpus = (uintptr_t)&mask;
	spec.enter_cpus_size = sizeof(mask);
	fd = open_one(spec);
	for (int visited = 4; visited >= 3; visited--) {
		uint32_t handle = join(fd, visited == 4 ? "visit" : "roam");

		run_on(0, 0);
		enter(fd, handle);
		run_on(visited, visited);
		run_on(0, 0);
		leave(fd, handle);
		EXPECT_EQ(visited == 4, !!(earned(fd, handle).flags & PMCTL_IOC_EARNING_MOVED));
	}
}

TEST_F(each_user, a_gap_is_shared_too)
{
	struct rival rival = take_free_slots(1);
	int fd = open_one(core_counter(0, 1));
	uint32_t early = join(fd, "early"), late = join(fd, "late");

	enter(fd, early);
	give_back(&rival);
	enter(fd, late);
	leave(fd, early);
	leave(fd, late);
	EXPECT_LT(0, gap(earned(fd, early).share));
	EXPECT_LT(0, gap(earned(fd, early).view));
	EXPECT_EQ(0, gap(earned(fd, late).view));
}

TEST_F(each_user, the_earnings_of_a_killed_process_stay)
{
	struct rank rank = new_rank(0, "k");
	pid_t child = fork();

	if (!child) {
		enter(attach(rank.account), rank.handle);
		happen(100);
		raise(SIGKILL);
	}
	ASSERT_EQ(child, waitpid(child, NULL, 0));
	happen(7);
	EXPECT_EQ(100, earned_by(rank).share.value);
	EXPECT_EQ(ENTERED | PMCTL_IOC_EARNING_ABANDONED, earned_by(rank).flags);
}

TEST_F(each_user, an_account_lives_as_long_as_any_descriptor)
{
	struct rank rank = new_rank(0, "k");
	int fd = attach(rank.account);

	close(rank.fd);
	enter(fd, rank.handle);
	happen(5);
	EXPECT_EQ(5, earned(fd, rank.handle).share.value);
	close(fd);
	EXPECT_EQ(ENOENT, try_open(open_device(), NULL, 0, &rank.account));
}

TEST_F(member, keys_are_bytes)
{
	int fd = open_account(NULL, 0, NULL);
	static char key[2048];
	uint32_t handle;

	for (uint32_t size = 1; size <= 3; size++) {
		ASSERT_EQ(0, try_join(fd, key, size, &handle));
		EXPECT_EQ(size, handle);
	}
	for (uint32_t last = 0; last < 2; last++) {
		key[sizeof(key) - 1] = (char)last;
		ASSERT_EQ(0, try_join(fd, key, sizeof(key), &handle));
		EXPECT_EQ(4 + last, handle);
	}
}

TEST_F(member, an_account_holds_16384_keys)
{
	int fd = open_one(shared_counter(0));
	uint32_t handle;

	for (int pass = 0; pass < 2; pass++) {
		for (uint32_t key = 1; key <= 16384; key++) {
			ASSERT_EQ(0, try_join(fd, &key, sizeof(key), &handle));
			ASSERT_EQ(key, handle);
		}
	}
	enter(fd, handle);
	happen(3);
	EXPECT_EQ(3, earned(fd, handle).share.value);
}

#define NR_THREADS 6
#define ROUNDS 200

static void *work(void *data)
{
	const struct rank *rank = data;

	for (int i = 0; i < ROUNDS; i++) {
		enter(rank->fd, rank->handle);
		happen(1);
		leave(rank->fd, rank->handle);
	}
	return NULL;
}

/* Two threads share one descriptor, two have their own in that account, two are another account. */
TEST_F(member, racing_threads_lose_no_count)
{
	struct rank a = new_rank(0, "k"), b = new_rank(0, "k");
	struct rank workers[NR_THREADS] = { a, a, a, a, b, b };
	pthread_t threads[NR_THREADS];

	workers[2].fd = attach(a.account);
	workers[3].fd = attach(a.account);
	run_on(0, 1);
	for (int i = 0; i < NR_THREADS; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, work, &workers[i]));
	for (int i = 0; i < NR_THREADS; i++)
		ASSERT_EQ(0, pthread_join(threads[i], NULL));
	EXPECT_EQ(NR_THREADS * ROUNDS, earned_by(a).share.value + earned_by(b).share.value);
}

TEST_HARNESS_MAIN
