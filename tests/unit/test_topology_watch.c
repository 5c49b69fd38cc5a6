// SPDX-License-Identifier: MIT
/* The netlink client's retries, against a scripted stand-in for the socket. */
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "fake_tree.h"
#include "lib/topology/netlink.h"

#define STOP 7

static struct {
	int interrupted; /* so many dumps carry the kernel's flag */
	int torn; /* and then so many change generation without it */
	int dumps;
} script;

static void put(struct message *message, enum pmctl_genl_attribute type, uint64_t number)
{
	message->attributes[type] = (struct attribute){ .present = true, .number = number };
}

int netlink_dump(struct diag *diag, enum pmctl_genl_command command, message_fn visit, void *data,
		 bool *interrupted)
{
	const uint64_t generation = 100 + (uint64_t)script.dumps++;
	struct message cpu = { 0 }, node = { 0 };

	(void)diag;
	assert_int_equal(command, PMCTL_CMD_GET_TOPOLOGY);
	*interrupted = script.interrupted-- > 0;
	put(&cpu, PMCTL_A_GENERATION, generation);
	put(&cpu, PMCTL_A_CPU, 3);
	put(&cpu, PMCTL_A_ONLINE, 0);
	put(&cpu, PMCTL_A_NODE, 1);
	put(&node, PMCTL_A_GENERATION, generation + (!*interrupted && script.torn-- > 0));
	put(&node, PMCTL_A_NODE, 1);
	assert_int_equal(visit(&cpu, data), 0);
	return visit(&node, data);
}

int netlink_listen(struct diag *diag, message_fn visit, void *data)
{
	(void)diag;
	return visit(&(struct message){ 0 }, data);
}

static int check_topology(const struct pmctl_topology *topology, int32_t cpu, bool online,
			  void *generation)
{
	assert_int_equal(cpu, -1);
	assert_false(online);
	assert_int_equal(topology->cpu_count, 1);
	assert_int_equal(topology->cpus[0]->id, 3);
	assert_int_equal(topology->cpus[0]->node, 1);
	assert_int_equal(topology->cpus[0]->package, -1);
	*(uint32_t *)generation = topology->generation;
	return STOP;
}

static int watch(const struct fake_tree *tree, int interrupted, int torn, uint32_t *generation)
{
	script.interrupted = interrupted;
	script.torn = torn;
	script.dumps = 0;
	return pmctl_topology_watch(tree->ctx, check_topology, generation);
}

static void dump_is_repeated_until_it_is_of_one_generation(void **state)
{
	uint32_t generation = 0;

	assert_int_equal(watch(*state, 2, 3, &generation), STOP);
	assert_int_equal(generation, 105);
}

static void retries_have_an_end(void **state)
{
	const struct fake_tree *tree = *state;
	uint32_t generation = 0;

	assert_int_equal(watch(tree, 1000, 0, &generation), -EAGAIN);
	assert_int_equal(generation, 0);
	assert_non_null(strstr(pmctl_error(tree->ctx), "each of 16 tries"));
	assert_int_equal(script.dumps, 16);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TREE_TEST(dump_is_repeated_until_it_is_of_one_generation),
		TREE_TEST(retries_have_an_end),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
