// SPDX-License-Identifier: GPL-2.0-only
/* The generic netlink family. Anyone may ask, so no count and no account id belongs here. */

#include <linux/cpu.h>
#include <linux/module.h>
#include <linux/rtnetlink.h>
#include <net/genetlink.h>
#include <net/sock.h>

#include "counter_list.h"
#include "netlink.h"
#include "policy.h"
#include "thread.h"
#include "topology.h"

static struct genl_family family;

/* One call of a dump, which fills one buffer. */
struct dump {
	struct sk_buff *skb;
	struct netlink_callback *cb;
	enum pmctl_genl_command command;
	void *header;
	long nr_visited;
	bool privileged;
};

static bool begin_reply(struct dump *dump)
{
	struct netlink_callback *cb = dump->cb;

	dump->header = genlmsg_put(dump->skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq,
				   &family, NLM_F_MULTI, dump->command);
	return dump->header;
}

static int end_reply(const struct dump *dump, bool overflowed)
{
	if (overflowed) {
		genlmsg_cancel(dump->skb, dump->header);
		return -EMSGSIZE;
	}
	genl_dump_check_consistent(dump->cb, dump->header);
	genlmsg_end(dump->skb, dump->header);
	return 0;
}

/* A full buffer is sent and the dump goes on; an empty one ends it. */
static int end_dump(const struct dump *dump, int err)
{
	return dump->skb->len ? dump->skb->len : err;
}

static int put_id(struct sk_buff *skb, enum pmctl_genl_attribute attribute, int id)
{
	return id < 0 ? 0 : nla_put_u32(skb, attribute, id);
}

static int put_flag(struct sk_buff *skb, enum pmctl_genl_attribute attribute, bool set)
{
	return set ? nla_put_flag(skb, attribute) : 0;
}

static bool put_identity(struct sk_buff *skb)
{
	struct pmctl_ioc_identity identity = pmctl_topology_identity();

	if (identity.midr)
		return nla_put_u32(skb, PMCTL_A_MIDR, identity.midr);
	return nla_put_string(skb, PMCTL_A_VENDOR, identity.vendor) ||
	       nla_put_u32(skb, PMCTL_A_FAMILY, identity.family) ||
	       nla_put_u32(skb, PMCTL_A_MODEL, identity.model) ||
	       nla_put_u32(skb, PMCTL_A_STEPPING, identity.stepping);
}

static bool put_present_cpu(struct sk_buff *skb, unsigned int number)
{
	struct pmctl_ioc_cpu cpu = pmctl_topology_cpu(number);

	return nla_put_u32(skb, PMCTL_A_CPU, cpu.cpu) ||
	       put_flag(skb, PMCTL_A_ONLINE, cpu.flags & PMCTL_IOC_CPU_ONLINE) ||
	       put_id(skb, PMCTL_A_CORE, cpu.core) ||
	       put_id(skb, PMCTL_A_FIRST_SIBLING, cpu.first_sibling) ||
	       put_id(skb, PMCTL_A_CLUSTER, cpu.cluster) || put_id(skb, PMCTL_A_CMG, cpu.cmg) ||
	       put_id(skb, PMCTL_A_DIE, cpu.die) || put_id(skb, PMCTL_A_PACKAGE, cpu.package) ||
	       put_id(skb, PMCTL_A_NODE, cpu.node);
}

static bool put_node(struct sk_buff *skb, int node)
{
	unsigned int nr_nodes = num_online_nodes();
	struct nlattr *distances = nla_reserve(skb, PMCTL_A_DISTANCES, nr_nodes);

	if (!distances)
		return true;
	memset(nla_data(distances), 0, nr_nodes);
	pmctl_topology_distances(node, nla_data(distances), nr_nodes);
	return nla_put_u32(skb, PMCTL_A_NODE, node) ||
	       nla_put_u64_64bit(skb, PMCTL_A_MEMORY, pmctl_topology_node(node).memory,
				 PMCTL_A_PAD);
}

/* The items of the dump are numbered: the processor, every possible CPU, every possible node. */
static int reply_topology(struct dump *dump, long item)
{
	long cpu = item - 1, node = cpu - nr_cpu_ids;
	struct sk_buff *skb = dump->skb;

	if (node >= 0 ? !node_online(node) : cpu >= 0 && !cpu_present(cpu))
		return 0;
	if (!begin_reply(dump))
		return -EMSGSIZE;
	if (nla_put_u32(skb, PMCTL_A_GENERATION, dump->cb->seq))
		return end_reply(dump, true);
	if (node >= 0)
		return end_reply(dump, put_node(skb, node));
	return end_reply(dump, cpu >= 0 ? put_present_cpu(skb, cpu) : put_identity(skb));
}

static int dump_topology(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct dump dump = { .skb = skb, .cb = cb, .command = PMCTL_CMD_GET_TOPOLOGY };
	long *item = &cb->args[0];
	int err = 0;

	cpus_read_lock();
	cb->seq = pmctl_topology_generation();
	while (!err && *item < 1L + nr_cpu_ids + nr_node_ids) {
		err = reply_topology(&dump, *item);
		*item += !err;
	}
	cpus_read_unlock();
	return end_dump(&dump, err);
}

static int reply_pmu(const struct pmctl_pmu *pmu, void *data)
{
	struct dump *dump = data;
	long *nr_sent = &dump->cb->args[0];
	struct sk_buff *skb = dump->skb;
	int err;

	if (dump->nr_visited++ < *nr_sent)
		return 0;
	if (!begin_reply(dump))
		return -EMSGSIZE;
	err = end_reply(dump, nla_put_string(skb, PMCTL_A_PMU, pmu->name) ||
				      nla_put_u32(skb, PMCTL_A_PMU_TYPE, pmu->type) ||
				      put_flag(skb, PMCTL_A_ALLOWED, pmctl_policy_allows(pmu)));
	*nr_sent += !err;
	return err;
}

static int dump_pmus(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct dump dump = { .skb = skb, .cb = cb, .command = PMCTL_CMD_GET_PMUS };

	return end_dump(&dump, pmctl_pmu_for_each(reply_pmu, &dump));
}

static bool put_holder(const struct dump *dump, const struct pmctl_counter_list *list)
{
	uid_t uid = from_kuid_munged(sk_user_ns(NETLINK_CB(dump->cb->skb).sk), list->uid);
	pid_t pid = pid_vnr(list->pid);

	return nla_put_u32(dump->skb, PMCTL_A_UID, uid) ||
	       (pid && nla_put_u32(dump->skb, PMCTL_A_PID, pid)) ||
	       nla_put_string(dump->skb, PMCTL_A_COMM, list->comm);
}

static bool put_counter(struct sk_buff *skb, const struct pmctl_counter *counter)
{
	const struct pmctl_hw_counter *hw = counter->ref.hw;
	const struct pmctl_event_id *id = &counter->id;

	return nla_put_string(skb, PMCTL_A_PMU, id->pmu) ||
	       nla_put_u64_64bit(skb, PMCTL_A_CONFIG, id->config, PMCTL_A_PAD) ||
	       nla_put_u64_64bit(skb, PMCTL_A_CONFIG1, id->config1, PMCTL_A_PAD) ||
	       nla_put_u64_64bit(skb, PMCTL_A_CONFIG2, id->config2, PMCTL_A_PAD) ||
	       nla_put_u32(skb, PMCTL_A_FLAGS, id->flags) ||
	       nla_put_u32(skb, PMCTL_A_SCOPE, counter->domain.scope) ||
	       put_id(skb, PMCTL_A_DOMAIN, counter->domain.id) ||
	       nla_put_u32(skb, PMCTL_A_STATUS,
			   hw ? READ_ONCE(hw->status) : pmctl_thread_status(counter)) ||
	       (hw && put_id(skb, PMCTL_A_CPU, READ_ONCE(hw->host)));
}

static int reply_holder(const struct pmctl_counter_list *list, const struct pmctl_counter *counter,
			void *data)
{
	struct dump *dump = data;
	/* The socket's owner, not the sender: a set-id program can be made to write to a socket. */
	kuid_t reader = NETLINK_CB(dump->cb->skb).sk->sk_uid;

	if (counter->refusal || !(dump->privileged || uid_eq(list->uid, reader)))
		return 0;
	if (!begin_reply(dump))
		return -EMSGSIZE;
	return end_reply(dump, put_holder(dump, list) || put_counter(dump->skb, counter));
}

/* Both the socket's opener and the caller must have it. Lacking it is no offence to audit. */
static bool reader_has(const struct netlink_callback *cb, int capability)
{
	return ns_capable_noaudit(&init_user_ns, capability) &&
	       sk_capable(NETLINK_CB(cb->skb).sk, capability);
}

static int dump_holders(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct pmctl_counter_list_cursor cursor = { .id = cb->args[0], .index = cb->args[1] };
	struct dump dump = {
		.skb = skb,
		.cb = cb,
		.command = PMCTL_CMD_GET_HOLDERS,
		.privileged = reader_has(cb, CAP_PERFMON) || reader_has(cb, CAP_SYS_ADMIN),
	};
	int err = pmctl_counter_list_walk(&cursor, reply_holder, &dump);

	cb->args[0] = cursor.id;
	cb->args[1] = cursor.index;
	return end_dump(&dump, err);
}

static void announce_in(struct net *net, unsigned int cpu)
{
	struct sk_buff *skb = genlmsg_new(3 * nla_total_size(sizeof(u32)), GFP_KERNEL);
	void *header = skb ? genlmsg_put(skb, 0, 0, &family, 0, PMCTL_CMD_TOPOLOGY_CHANGED) : NULL;

	if (!header || nla_put_u32(skb, PMCTL_A_GENERATION, pmctl_topology_generation()) ||
	    nla_put_u32(skb, PMCTL_A_CPU, cpu) || put_flag(skb, PMCTL_A_ONLINE, cpu_online(cpu))) {
		nlmsg_free(skb);
		genl_set_err(&family, net, 0, 0, -ENOBUFS);
		return;
	}
	genlmsg_end(skb, header);
	genlmsg_multicast_netns(&family, net, skb, 0, 0, GFP_KERNEL);
}

void pmctl_netlink_announce(unsigned int cpu)
{
	struct net *net;

	down_read(&net_rwsem);
	for_each_net(net) {
		if (genl_has_listeners(&family, net, 0))
			announce_in(net, cpu);
	}
	up_read(&net_rwsem);
}

/* Empty, so the kernel refuses every attribute in a request and says which in an extended ack. */
static const struct nla_policy request_policy[PMCTL_A_MAX + 1];

static const struct genl_ops operations[] = {
	{ .cmd = PMCTL_CMD_GET_TOPOLOGY, .dumpit = dump_topology },
	{ .cmd = PMCTL_CMD_GET_PMUS, .dumpit = dump_pmus },
	{ .cmd = PMCTL_CMD_GET_HOLDERS, .dumpit = dump_holders },
};

static const struct genl_multicast_group groups[] = {
	{ .name = PMCTL_GENL_GROUP_TOPOLOGY },
};

static struct genl_family family __ro_after_init = {
	.name = PMCTL_GENL_NAME,
	.version = PMCTL_GENL_VERSION,
	.maxattr = PMCTL_A_MAX,
	.module = THIS_MODULE,
	.netnsok = true,
	.parallel_ops = true,
	.ops = operations,
	.n_ops = ARRAY_SIZE(operations),
	.mcgrps = groups,
	.n_mcgrps = ARRAY_SIZE(groups),
};

int __init pmctl_netlink_init(void)
{
	compat_genl_set_policy(&family, request_policy);
	return genl_register_family(&family);
}

void pmctl_netlink_exit(void)
{
	genl_unregister_family(&family);
}
