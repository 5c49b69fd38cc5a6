// SPDX-License-Identifier: MIT
/* The set-up: whether the module is there and may be used, and what the kernel offers and allows. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "cli/doctor/doctor.h"

#define DEVICE "/dev/pmctl"
#define PMUS "/sys/bus/event_source/devices"
#define SIGNATURE_MARK "~Module signature appended~\n"
#define NAME_MAX_SIZE 64

struct refused_pmus {
	size_t used;
	char text[512];
};

/* The first line of a small file. Returns false, with an empty text, if there is none. */
static bool read_line(const char *path, char *text, size_t size)
{
	FILE *file = fopen(path, "re");

	if (!file || !fgets(text, (int)size, file))
		text[0] = '\0';
	if (file)
		fclose(file);
	text[strcspn(text, "\n")] = '\0';
	return text[0];
}

static bool file_mentions(const char *path, const char *text)
{
	FILE *file = fopen(path, "re");
	char *line = NULL;
	size_t size = 0;
	bool found = false;

	if (!file)
		return false;
	while (!found && getline(&line, &size, file) > 0)
		found = strstr(line, text);
	free(line);
	fclose(file);
	return found;
}

/* What makes the kernel refuse unsigned modules, or NULL. */
static const char *signature_demand(void)
{
	char text[128];

	if (read_line("/sys/kernel/security/lockdown", text, sizeof(text)) &&
	    !strstr(text, "[none]"))
		return "lockdown, as under Secure Boot";
	if (read_line("/sys/module/module/parameters/sig_enforce", text, sizeof(text)) &&
	    text[0] == 'Y')
		return "module.sig_enforce";
	return NULL;
}

/* A compressed file does not tell. */
static bool is_plainly_unsigned(const char *path)
{
	char tail[sizeof(SIGNATURE_MARK)] = "";
	FILE *file = strcmp(strrchr(path, '.'), ".ko") == 0 ? fopen(path, "re") : NULL;
	bool was_read;

	if (!file)
		return false;
	was_read = fseek(file, -(long)strlen(SIGNATURE_MARK), SEEK_END) == 0 &&
		   fread(tail, strlen(SIGNATURE_MARK), 1, file) == 1;
	fclose(file);
	return was_read && strcmp(tail, SIGNATURE_MARK) != 0;
}

/* Where DKMS, modules_install and RPM's weak modules put it. release may be a wildcard. */
static bool find_installed(const char *release, char *path, size_t size)
{
	glob_t found;
	bool any;

	snprintf(path, size, "/lib/modules/%s/{updates,extra,weak-updates}{,/*}/pmctl.ko*",
		 release);
	any = glob(path, GLOB_BRACE, NULL, &found) == 0;
	if (any)
		snprintf(path, size, "%s", found.gl_pathv[0]);
	globfree(&found);
	return any;
}

static void diagnose_signing(const char *installed)
{
	const char *demand = signature_demand();

	if (!demand)
		return;
	if (installed && is_plainly_unsigned(installed))
		doctor_say(
			"unsigned",
			"This kernel loads only signed modules (%s), and %s is unsigned. Fix: build it with DKMS, which signs it, and enrol the key as root:",
			demand, installed);
	else
		doctor_say(
			"note",
			"This kernel loads only signed modules (%s). DKMS signs the module. If modprobe says that the key was rejected, enrol it as root:",
			demand);
	doctor_say(
		"",
		"  mokutil --import /var/lib/dkms/mok.pub\n"
		"Then confirm it at the next boot. Ubuntu keeps the key in /var/lib/shim-signed/mok/MOK.der.");
}

static void diagnose_absence(void)
{
	struct utsname system;
	char path[512], disabled[8];
	bool installed;

	uname(&system);
	installed = find_installed(system.release, path, sizeof(path));
	if (installed)
		doctor_say("missing",
			   "The pmctl module is installed but not loaded. Fix, as root:\n"
			   "  modprobe pmctl");
	else if (find_installed("*", path, sizeof(path)))
		doctor_say(
			"missing",
			"The pmctl module is not loaded: it was built for another kernel than %s. Fix, as root, with this kernel's headers installed:\n"
			"  dkms autoinstall && modprobe pmctl",
			system.release);
	else
		doctor_say(
			"missing",
			"The pmctl module is not loaded, and not installed for this kernel. Fix, as root: install the package pmctl-dkms, or in pmctl's source run:\n"
			"  make dkms-install && modprobe pmctl");
	diagnose_signing(installed ? path : NULL);
	if (read_line("/proc/sys/kernel/modules_disabled", disabled, sizeof(disabled)) &&
	    disabled[0] == '1')
		doctor_say(
			"note",
			"kernel.modules_disabled is 1, so no module loads until the next boot. List pmctl in /etc/modules-load.d to load it before that is set.");
}

/*
 * Replaces the names with those of the caller and of a group, where they are known. Returns
 * whether the group lists the caller. A static program cannot use the name service.
 */
static bool look_up_names(gid_t gid, char user[NAME_MAX_SIZE], char group[NAME_MAX_SIZE])
{
#ifdef PMCTL_STATIC
	(void)gid;
	(void)user;
	(void)group;
#else
	const struct passwd *account = getpwuid(geteuid());
	const struct group *owner = getgrgid(gid);

	if (account)
		snprintf(user, NAME_MAX_SIZE, "%s", account->pw_name);
	if (owner)
		snprintf(group, NAME_MAX_SIZE, "%s", owner->gr_name);
	for (size_t i = 0; owner && owner->gr_mem[i]; i++)
		if (strcmp(owner->gr_mem[i], user) == 0)
			return true;
#endif
	return false;
}

static void diagnose_denial(void)
{
	char user[NAME_MAX_SIZE] = "USER", group[NAME_MAX_SIZE] = "pmctl";
	struct stat device;

	if (stat(DEVICE, &device) || device.st_gid == 0 || (device.st_mode & 060) != 060) {
		look_up_names(0, user, group);
		doctor_say(
			"denied",
			"The pmctl module is loaded, but %s is for root only: the group pmctl or pmctl's udev rule is missing. Fix, as root, until that rule is installed:\n"
			"  groupadd -f -r pmctl && usermod -aG pmctl %s\n"
			"  chgrp pmctl %s && chmod 660 %s\n"
			"Then log in again.",
			DEVICE, user, DEVICE, DEVICE);
	} else if (look_up_names(device.st_gid, user, group)) {
		doctor_say(
			"denied",
			"The pmctl module is loaded and you are in the group %s, but this session is older than that. Fix: log in again, or run:\n"
			"  newgrp %s",
			group, group);
	} else {
		doctor_say(
			"denied",
			"The pmctl module is loaded, but only the group %s may open %s, and you are not in it. Fix, as root:\n"
			"  usermod -aG %s %s\n"
			"Then log in again.",
			group, DEVICE, group, user);
	}
}

/* The module never reaches these, and no group needs them. */
static bool never_counts(const char *pmu)
{
	static const char *const prefixes[] = {
		"tracepoint", "kprobe", "uprobe",  "breakpoint", "intel_pt",
		"intel_bts",  "ibs_",	"arm_spe", "cs_etm",
	};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (strncmp(pmu, prefixes[i], strlen(prefixes[i])) == 0)
			return true;
	return false;
}

static int add_refused(const char *name, bool allowed, void *data)
{
	struct refused_pmus *list = data;

	if (!allowed && !never_counts(name) && list->used < sizeof(list->text))
		list->used += (size_t)snprintf(list->text + list->used,
					       sizeof(list->text) - list->used, "%s%s",
					       list->used ? ", " : "", name);
	return 0;
}

static void describe_working_module(struct doctor *doctor, const char *version)
{
	struct refused_pmus refused = { 0 };

	doctor_say("ok", "The pmctl module %s is loaded, and you may use it.", version);
	if (pmctl_list_pmus(doctor->ctx, add_refused, &refused))
		doctor_say("note", "'pmctl who' will not work: %s.", pmctl_error(doctor->ctx));
	else if (refused.used)
		doctor_say(
			"note",
			"These PMUs are not on the module's allow-list (see 'modinfo pmctl'): %s.",
			refused.text);
}

static void diagnose_module(struct doctor *doctor)
{
	const int fd = open(DEVICE, O_RDWR | O_CLOEXEC);
	const int error = errno;
	char version[NAME_MAX_SIZE];
	const bool loaded = read_line("/sys/module/pmctl/version", version, sizeof(version));

	if (fd >= 0) {
		close(fd);
		describe_working_module(doctor, version);
	} else if (!loaded) {
		diagnose_absence();
	} else if (error == EACCES) {
		diagnose_denial();
	} else {
		doctor_say(
			"denied",
			"The pmctl module is loaded, but %s cannot be opened: %s. Fix: have the container or the batch system pass it on, as in:\n"
			"  podman run --device %s ...",
			DEVICE, strerror(error), DEVICE);
	}
}

static void diagnose_paranoia(void)
{
	static const char *const grants[] = {
		"whole CPUs and sockets, energy included",
		"only their own programs",
		"only their own programs, in user mode",
		"nothing, on kernels that know this level (Debian's and Ubuntu's)",
	};
	char text[16];
	long level;

	if (!read_line("/proc/sys/kernel/perf_event_paranoid", text, sizeof(text))) {
		doctor_say(
			"missing",
			"The kernel shows no perf_event_paranoid, so it probably has no perf events. Fix: boot a kernel built with CONFIG_PERF_EVENTS.");
		return;
	}
	level = strtol(text, NULL, 10);
	doctor_say(
		"note",
		"kernel.perf_event_paranoid is %ld. Without the module or CAP_PERFMON, users may count %s.",
		level, grants[level < 0 ? 0 : (level > 3 ? 3 : level)]);
}

/* x86 calls it "cpu". Arm's and those of hybrid CPUs list the CPUs that they serve. */
static void diagnose_core_pmu(void)
{
	char name[64];
	glob_t found;

	if (glob(PMUS "/{cpu/type,*/cpus}", GLOB_BRACE, NULL, &found) == 0) {
		snprintf(name, sizeof(name), "%s", found.gl_pathv[0] + sizeof(PMUS));
		doctor_say("ok", "The kernel drives the cores' PMU, as %.*s.",
			   (int)strcspn(name, "/"), name);
	} else {
		doctor_say(
			"missing",
			"The kernel has no PMU for the cores%s. No module or permission can make up for that.\n"
			"Fix: run on the host or a bare-metal instance, or have the hypervisor pass the PMU on (QEMU with KVM: -cpu host,pmu=on).",
			file_mentions("/proc/cpuinfo", " hypervisor") ?
				": this virtual machine does not offer one" :
				", as in most virtual machines");
	}
	globfree(&found);
}

/*
 * Linux stops an Arm core's counters in every idle state but the first, which only waits for an
 * interrupt, and does not record the gap. A CMG's counter lives on one core.
 */
static void diagnose_deep_idle(void)
{
	char disabled[8];
	glob_t found;

	if (glob("/sys/devices/system/cpu/cpu*/cpuidle/state[1-9]/disable", 0, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		if (!read_line(found.gl_pathv[i], disabled, sizeof(disabled)) || disabled[0] != '0')
			continue;
		doctor_say(
			"warning",
			"The cores have a deep idle state, in which Linux stops their counters. A CMG's energy and traffic can then be too low while the core that counts them is idle. Fix, as root:\n"
			"  echo 1 | tee /sys/devices/system/cpu/cpu*/cpuidle/state[1-9]/disable");
		break;
	}
	globfree(&found);
}

/* Only Arm has this setting. */
static void diagnose_user_access(void)
{
	char setting[8];

	if (!read_line("/proc/sys/kernel/perf_user_access", setting, sizeof(setting)))
		return;
	if (setting[0] == '0')
		doctor_say(
			"note",
			"Markers are several times cheaper where programs may read their own counters. Root allows that with:\n"
			"  sysctl kernel.perf_user_access=1");
	else
		doctor_say(
			"note",
			"kernel.perf_user_access lets markers read counters without a system call. Setting it to 0 while such a program runs, as a prolog or epilog might, kills that program with SIGILL.");
}

void setup_diagnose(struct doctor *doctor)
{
	const char *disabled = getenv("PMCTL_DISABLE_COMPONENTS");
	char watchdog[8];

	diagnose_module(doctor);
	diagnose_core_pmu();
	diagnose_paranoia();
	diagnose_user_access();
	if (doctor_has_cmgs(doctor))
		diagnose_deep_idle();
	if (read_line("/proc/sys/kernel/nmi_watchdog", watchdog, sizeof(watchdog)) &&
	    watchdog[0] == '1')
		doctor_say(
			"note",
			"The NMI watchdog may keep one counter of each core. Root frees it with:\n"
			"  sysctl kernel.nmi_watchdog=0");
	if (disabled && *disabled)
		doctor_say("note", "PMCTL_DISABLE_COMPONENTS switches off: %s", disabled);
}
