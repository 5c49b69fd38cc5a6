// SPDX-License-Identifier: MIT
#include "lib/topology/netlink.h"

#include <errno.h>

#ifdef PMCTL_WITHOUT_LIBNL

static int left_out(struct diag *diag)
{
	return diag_fail(diag, -EOPNOTSUPP, "netlink is left out of this static build");
}

int netlink_dump(struct diag *diag, enum pmctl_genl_command command, message_fn visit, void *data,
		 bool *interrupted)
{
	(void)command;
	(void)visit;
	(void)data;
	*interrupted = false;
	return left_out(diag);
}

int netlink_listen(struct diag *diag, message_fn visit, void *data)
{
	(void)visit;
	(void)data;
	return left_out(diag);
}

#else

#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>

#include "common/base.h"
#include "lib/base/library.h"

/* clang-format off */
#define LIBNL_CALLS(X) \
	X(genl_connect) X(genl_ctrl_resolve) X(genl_ctrl_resolve_grp) \
	X(genl_send_simple) X(genlmsg_hdr) X(genlmsg_parse) \
	X(nl_geterror) X(nl_recvmsgs_default) X(nl_socket_add_memberships) \
	X(nl_socket_alloc) X(nl_socket_disable_seq_check) X(nl_socket_free) \
	X(nl_socket_modify_cb) X(nla_data) X(nla_get_u16) \
	X(nla_get_u32) X(nla_get_u64) X(nla_len) \
	X(nlmsg_find_attr) X(nlmsg_get_src) X(nlmsg_hdr)
/* clang-format on */

static const struct nla_policy policy[PMCTL_A_MAX + 1] = {
	[PMCTL_A_GENERATION] = { .type = NLA_U32 }, [PMCTL_A_VENDOR] = { .type = NLA_STRING },
	[PMCTL_A_FAMILY] = { .type = NLA_U32 },	    [PMCTL_A_MODEL] = { .type = NLA_U32 },
	[PMCTL_A_STEPPING] = { .type = NLA_U32 },   [PMCTL_A_MIDR] = { .type = NLA_U32 },
	[PMCTL_A_CPU] = { .type = NLA_U32 },	    [PMCTL_A_ONLINE] = { .type = NLA_FLAG },
	[PMCTL_A_CORE] = { .type = NLA_U32 },	    [PMCTL_A_FIRST_SIBLING] = { .type = NLA_U32 },
	[PMCTL_A_CLUSTER] = { .type = NLA_U32 },    [PMCTL_A_CMG] = { .type = NLA_U32 },
	[PMCTL_A_DIE] = { .type = NLA_U32 },	    [PMCTL_A_PACKAGE] = { .type = NLA_U32 },
	[PMCTL_A_NODE] = { .type = NLA_U32 },	    [PMCTL_A_MEMORY] = { .type = NLA_U64 },
	[PMCTL_A_PMU] = { .type = NLA_STRING },	    [PMCTL_A_PMU_TYPE] = { .type = NLA_U32 },
	[PMCTL_A_ALLOWED] = { .type = NLA_FLAG },   [PMCTL_A_UID] = { .type = NLA_U32 },
	[PMCTL_A_PID] = { .type = NLA_U32 },	    [PMCTL_A_COMM] = { .type = NLA_STRING },
	[PMCTL_A_CONFIG] = { .type = NLA_U64 },	    [PMCTL_A_CONFIG1] = { .type = NLA_U64 },
	[PMCTL_A_CONFIG2] = { .type = NLA_U64 },    [PMCTL_A_FLAGS] = { .type = NLA_U32 },
	[PMCTL_A_SCOPE] = { .type = NLA_U32 },	    [PMCTL_A_DOMAIN] = { .type = NLA_U32 },
	[PMCTL_A_STATUS] = { .type = NLA_U32 },
};

#define POINTER(function)                     \
	struct {                              \
		typeof(&(function)) function; \
	};
struct libnl {
	LIBNL_CALLS(POINTER)
};

struct link {
	struct diag *diag;
	struct nl_sock *socket;
	int family;
	message_fn visit;
	void *data;
	int result; /* the first that is not 0 ends the walk */
	struct libnl nl;
};

/* Only `who` and `topology --watch` need libnl, and loading it would cost any run 7% of its start. */
static int link_load_libnl(struct link *link)
{
#ifdef PMCTL_STATIC
#define ADDRESS(function) .function = (function),
	link->nl = (struct libnl){ LIBNL_CALLS(ADDRESS) };
#else
#define SYMBOL(function) { #function, &link->nl.function },
	const struct library_symbol symbols[] = { LIBNL_CALLS(SYMBOL) };
	char problem[LIBRARY_PROBLEM_MAX];

	if (!library_load("libnl-genl-3.so.200", symbols, ARRAY_SIZE(symbols), problem))
		return diag_fail(link->diag, -ELIBACC, "netlink needs libnl: %s", problem);
#endif
	return 0;
}

static int link_fail(const struct link *link, int libnl_error)
{
	if (libnl_error == -NLE_OBJ_NOTFOUND)
		return diag_fail(
			link->diag, -ENOENT,
			"the pmctl module is not loaded; 'pmctl doctor' says how to get it");
	return diag_fail(link->diag, libnl_error == -NLE_NOMEM ? -ENOMEM : -EIO,
			 "cannot talk to the pmctl module over netlink: %s",
			 link->nl.nl_geterror(libnl_error));
}

static int decode(const struct link *link, struct nlmsghdr *header, struct message *message)
{
	struct nlattr *found[PMCTL_A_MAX + 1];
	const int err = link->nl.genlmsg_parse(header, 0, found, PMCTL_A_MAX, policy);

	for (int type = 0; !err && type <= PMCTL_A_MAX; type++) {
		struct attribute *attribute = &message->attributes[type];

		if (!found[type])
			continue;
		attribute->present = true;
		attribute->data = link->nl.nla_data(found[type]);
		attribute->size = (size_t)link->nl.nla_len(found[type]);
		if (policy[type].type == NLA_U32)
			attribute->number = link->nl.nla_get_u32(found[type]);
		if (policy[type].type == NLA_U64)
			attribute->number = link->nl.nla_get_u64(found[type]);
	}
	return err;
}

static bool says_family_is_gone(const struct link *link, struct nlmsghdr *header)
{
	struct nlattr *id = link->nl.nlmsg_find_attr(header, GENL_HDRLEN, CTRL_ATTR_FAMILY_ID);

	return header->nlmsg_type == GENL_ID_CTRL &&
	       link->nl.genlmsg_hdr(header)->cmd == CTRL_CMD_DELFAMILY && id &&
	       link->nl.nla_get_u16(id) == link->family;
}

static int receive(struct nl_msg *received, void *data)
{
	struct link *link = data;
	struct nlmsghdr *header = link->nl.nlmsg_hdr(received);
	struct message message = { 0 };

	/* Only the kernel speaks for the module. */
	if (link->nl.nlmsg_get_src(received)->nl_pid != 0)
		return NL_SKIP;
	if (says_family_is_gone(link, header)) {
		link->result = diag_fail(link->diag, -ENOENT, "the pmctl module was unloaded");
	} else if (header->nlmsg_type == link->family) {
		const int err = decode(link, header, &message);

		link->result = err ? link_fail(link, err) : link->visit(&message, link->data);
	}
	return link->result ? NL_STOP : NL_OK;
}

/* Returns libnl's error. Free the socket after a failure too. */
static int link_open(struct link *link)
{
	int err;

	link->socket = link->nl.nl_socket_alloc();
	if (!link->socket)
		return -NLE_NOMEM;
	err = link->nl.genl_connect(link->socket);
	if (err)
		return err;
	link->family = link->nl.genl_ctrl_resolve(link->socket, PMCTL_GENL_NAME);
	if (link->family < 0)
		return link->family;
	return link->nl.nl_socket_modify_cb(link->socket, NL_CB_VALID, NL_CB_CUSTOM, receive, link);
}

static int link_close(struct link *link, int libnl_error)
{
	link->nl.nl_socket_free(link->socket);
	if (link->result)
		return link->result;
	return libnl_error < 0 ? link_fail(link, libnl_error) : 0;
}

int netlink_dump(struct diag *diag, enum pmctl_genl_command command, message_fn visit, void *data,
		 bool *interrupted)
{
	struct link link = { .diag = diag, .visit = visit, .data = data };
	int err = link_load_libnl(&link);

	*interrupted = false;
	if (err)
		return err;
	err = link_open(&link);
	if (!err)
		err = link.nl.genl_send_simple(link.socket, link.family, (int)command,
					       PMCTL_GENL_VERSION, NLM_F_DUMP);
	if (err >= 0)
		err = link.nl.nl_recvmsgs_default(link.socket);
	*interrupted = err == -NLE_DUMP_INTR;
	return link_close(&link, *interrupted ? 0 : err);
}

static int subscribe(const struct link *link)
{
	/* Unloading the module closes its group silently; only the controller tells of it. */
	const int control = link->nl.genl_ctrl_resolve_grp(link->socket, "nlctrl", "notify");
	const int changes = link->nl.genl_ctrl_resolve_grp(link->socket, PMCTL_GENL_NAME,
							   PMCTL_GENL_GROUP_TOPOLOGY);

	if (control < 0 || changes < 0)
		return control < 0 ? control : changes;
	link->nl.nl_socket_disable_seq_check(link->socket);
	return link->nl.nl_socket_add_memberships(link->socket, control, changes, 0);
}

int netlink_listen(struct diag *diag, message_fn visit, void *data)
{
	struct link link = { .diag = diag, .visit = visit, .data = data };
	const struct message empty = { 0 };
	int err = link_load_libnl(&link);

	if (err)
		return err;
	err = link_open(&link);
	if (!err)
		err = subscribe(&link);
	if (!err)
		link.result = visit(&empty, data);
	while (!err && !link.result) {
		err = link.nl.nl_recvmsgs_default(link.socket);
		/* That is libnl's word for ENOBUFS: the socket overflowed. */
		if (err == -NLE_NOMEM) {
			err = 0;
			link.result = visit(&empty, data);
		}
	}
	return link_close(&link, err);
}

#endif
