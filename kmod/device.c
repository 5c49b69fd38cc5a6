// SPDX-License-Identifier: GPL-2.0-only
/* /dev/pmctl: checking and copying the arguments of each call. */

#include <linux/cred.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "device.h"
#include "quota.h"
#include "set.h"
#include "thread.h"
#include "topology.h"

#define MAX_ARGUMENT_SIZE 4096

struct descriptor {
	/* Set once, so calls that find it need no lock. */
	struct pmctl_set *set;
	kuid_t uid;
	bool privileged;
};

static struct pmctl_set *set_of(const struct descriptor *descriptor)
{
	/* Pairs with the cmpxchg() in do_open(). */
	return smp_load_acquire(&descriptor->set);
}

/* A caller built against a later header is fine as long as it uses none of the new fields. */
static noinline int check_other_size(const void __user *argument, u32 known_size, u32 size)
{
	u8 byte;

	if (size < known_size)
		return -EINVAL;
	if (size > MAX_ARGUMENT_SIZE)
		return -E2BIG;
	for (; known_size < size; known_size++) {
		if (get_user(byte, (const u8 __user *)argument + known_size))
			return -EFAULT;
		if (byte)
			return -E2BIG;
	}
	return 0;
}

static __always_inline int copy_in(void *copy, const void __user *argument, u32 known_size)
{
	const u32 *size = copy;

	if (copy_from_user(copy, argument, known_size))
		return -EFAULT;
	return likely(*size == known_size) ? 0 : check_other_size(argument, known_size, *size);
}

static int do_info(const struct descriptor *descriptor, void __user *argument)
{
	struct pmctl_ioc_info info;
	int err = copy_in(&info, argument, sizeof(info));

	if (err)
		return err;
	info = (struct pmctl_ioc_info){
		.size = info.size,
		.abi = PMCTL_IOC_ABI,
		.version = PMCTL_VERSION,
		.flags = descriptor->privileged ? PMCTL_IOC_INFO_PRIVILEGED : 0,
	};
	pmctl_quota_describe(&info);
	return copy_to_user(argument, &info, sizeof(info)) ? -EFAULT : 0;
}

static int do_topology(void __user *argument)
{
	struct pmctl_ioc_topology topology;
	int err = copy_in(&topology, argument, sizeof(topology));

	if (!err)
		err = pmctl_topology_copy_out(&topology);
	if (err && err != -ENOSPC)
		return err;
	return copy_to_user(argument, &topology, sizeof(topology)) ? -EFAULT : err;
}

static int do_open(struct descriptor *descriptor, void __user *argument)
{
	struct pmctl_ioc_open open;
	struct pmctl_set *set;
	int err = copy_in(&open, argument, sizeof(open));

	if (err)
		return err;
	if (open.reserved)
		return -EINVAL;
	if (set_of(descriptor))
		return -EBUSY;
	set = pmctl_set_open(&open, descriptor->uid, descriptor->privileged);
	if (IS_ERR(set))
		return PTR_ERR(set);

	open.account = set->account->id;
	open.nr_earnings = set->account->domains.nr_counters;
	if (copy_to_user(argument, &open, sizeof(open)))
		err = -EFAULT;
	else if (cmpxchg(&descriptor->set, NULL, set))
		err = -EBUSY;
	if (err)
		pmctl_set_close(set);
	return err;
}

static int do_read(struct pmctl_set *set, const void __user *argument)
{
	struct pmctl_ioc_read read;
	int err = copy_in(&read, argument, sizeof(read));

	if (err)
		return err;
	if (read.reserved)
		return -EINVAL;
	if (!read.handle)
		return pmctl_set_read(set, u64_to_user_ptr(read.entries), read.nr_entries);
	return pmctl_set_read_earnings(set, read.handle, u64_to_user_ptr(read.entries),
				       read.nr_entries);
}

static int do_join(struct pmctl_set *set, struct pmctl_ioc_join __user *argument)
{
	struct pmctl_ioc_join join;
	int result = copy_in(&join, argument, sizeof(join));
	void *key;

	if (result)
		return result;
	if (join.reserved || !join.key_size)
		return -EINVAL;
	if (join.key_size > PMCTL_MAX_KEY_SIZE)
		return -E2BIG;
	key = memdup_user(u64_to_user_ptr(join.key), join.key_size);
	if (IS_ERR(key))
		return PTR_ERR(key);
	result = pmctl_account_join(set->account, key, join.key_size);
	kfree(key);
	return result < 0 ? result : put_user(result, &argument->handle);
}

static __always_inline int copy_in_mark(const struct pmctl_set *set, struct pmctl_ioc_mark *mark,
					const void __user *argument)
{
	int err = likely(set) ? copy_in(mark, argument, sizeof(*mark)) : -EBADFD;

	if (unlikely(err))
		return err;
	if (unlikely(mark->reserved))
		return -EINVAL;
	return likely(mark->nr_tallies >= set->threads.nr_counters) ? 0 : -ENOSPC;
}

/* Thread counters are read last on the way in and first on the way out, to count least of this. */
static noinline long do_enter(struct pmctl_set *set, const void __user *argument)
{
	struct pmctl_ioc_mark mark;
	int err = copy_in_mark(set, &mark, argument);

	if (!err && mark.handle)
		err = pmctl_span_enter(set, mark.handle);
	if (err)
		return err;
	err = pmctl_thread_copy_out(&set->threads, u64_to_user_ptr(mark.tallies));
	if (err && mark.handle)
		pmctl_span_leave(set, mark.handle);
	return err;
}

static noinline long do_leave(struct pmctl_set *set, const void __user *argument)
{
	struct pmctl_ioc_mark mark;
	int err = copy_in_mark(set, &mark, argument);

	if (!err)
		err = pmctl_thread_copy_out(&set->threads, u64_to_user_ptr(mark.tallies));
	return err || !mark.handle ? err : pmctl_span_leave(set, mark.handle);
}

/* Apart from the marker's calls, which so do not pay for these ones' stack frames. */
static noinline long other_ioctl(struct descriptor *descriptor, unsigned int call,
				 void __user *argument)
{
	struct pmctl_set *set = set_of(descriptor);

	switch (call) {
	case PMCTL_IOC_INFO:
		return do_info(descriptor, argument);
	case PMCTL_IOC_TOPOLOGY:
		return do_topology(argument);
	case PMCTL_IOC_OPEN:
		return do_open(descriptor, argument);
	case PMCTL_IOC_READ:
		return set ? do_read(set, argument) : -EBADFD;
	case PMCTL_IOC_JOIN:
		return set ? do_join(set, argument) : -EBADFD;
	default:
		return -ENOTTY;
	}
}

static long device_ioctl(struct file *file, unsigned int call, unsigned long address)
{
	void __user *argument = (void __user *)address;
	struct pmctl_set *set = set_of(file->private_data);

	if (call == PMCTL_IOC_ENTER)
		return do_enter(set, argument);
	if (call == PMCTL_IOC_LEAVE)
		return do_leave(set, argument);
	return other_ioctl(file->private_data, call, argument);
}

static int device_open(struct inode *inode, struct file *file)
{
	struct descriptor *descriptor = kzalloc(sizeof(*descriptor), GFP_KERNEL_ACCOUNT);

	if (!descriptor)
		return -ENOMEM;
	descriptor->uid = current_euid();
	descriptor->privileged = ns_capable_noaudit(&init_user_ns, CAP_PERFMON) ||
				 ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN);
	file->private_data = descriptor;
	return nonseekable_open(inode, file);
}

static int device_release(struct inode *inode, struct file *file)
{
	struct descriptor *descriptor = file->private_data;

	if (descriptor->set)
		pmctl_set_close(descriptor->set);
	kfree(descriptor);
	return 0;
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.unlocked_ioctl = device_ioctl,
	/* The structures are the same for 32-bit callers. */
	.compat_ioctl = device_ioctl,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "pmctl",
	.fops = &operations,
	.mode = 0600,
};

int __init pmctl_device_init(void)
{
	/* These sizes are frozen, and are the sums of the fields: no padding can leak. */
	BUILD_BUG_ON(sizeof(struct pmctl_ioc_info) != 72);
	BUILD_BUG_ON(sizeof(struct pmctl_ioc_cpu) != 40);
	BUILD_BUG_ON(sizeof(struct pmctl_ioc_node) != 16);
	BUILD_BUG_ON(sizeof(struct pmctl_ioc_topology) != 72);
	BUILD_BUG_ON(sizeof(struct pmctl_ioc_counter) != 96);
	BUILD_BUG_ON(sizeof(struct pmctl_ioc_reading) != 40);
	BUILD_BUG_ON(sizeof(struct pmctl_ioc_open) != 40);
	BUILD_BUG_ON(sizeof(struct pmctl_ioc_earning) != 56);
	BUILD_BUG_ON(sizeof(struct pmctl_ioc_read) != 24);
	BUILD_BUG_ON(sizeof(struct pmctl_ioc_join) != 24);
	BUILD_BUG_ON(sizeof(struct pmctl_ioc_mark) != 24);

	return misc_register(&device);
}

void pmctl_device_exit(void)
{
	misc_deregister(&device);
}
