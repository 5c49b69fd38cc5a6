// SPDX-License-Identifier: MIT
/* Which processor this is. */
#include <stdlib.h>
#include <string.h>

#include "lib/topology/snapshot.h"

/* Room for the first CPU's entry, as far as it matters here. */
#define CPUINFO_HEAD 2048

static const struct {
	uint32_t implementer;
	uint32_t part;
	const char *name;
} arm_parts[] = {
	{ 0x41, 0xd0c, "Arm Neoverse N1" },	  { 0x41, 0xd40, "Arm Neoverse V1" },
	{ 0x41, 0xd49, "Arm Neoverse N2" },	  { 0x41, 0xd4f, "Arm Neoverse V2" },
	{ 0x43, 0x0af, "Cavium ThunderX2" },	  { 0x46, 0x001, "Fujitsu A64FX" },
	{ 0x48, 0xd01, "HiSilicon Kunpeng 920" }, { 0xc0, 0xac3, "AmpereOne" },
};

/* What follows the colon of the first line with this key, up to the end of the text. */
static const char *find_value(const char *cpuinfo, const char *key)
{
	const size_t length = strlen(key);

	for (const char *line = cpuinfo; *line; line += strspn(line, "\n")) {
		if (strncmp(line, key, length) == 0) {
			const char *colon = line + length + strspn(line + length, " \t");

			if (*colon == ':')
				return colon + 1 + strspn(colon + 1, " \t");
		}
		line = strchrnul(line, '\n');
	}
	return "";
}

static uint32_t find_number(const char *cpuinfo, const char *key)
{
	return (uint32_t)strtoul(find_value(cpuinfo, key), NULL, 0);
}

static bool find_text(const char *cpuinfo, const char *key, char *text, size_t size)
{
	const char *value = find_value(cpuinfo, key);
	size_t length = strcspn(value, "\r\n");

	while (length && value[length - 1] == ' ')
		length--;
	snprintf(text, size, "%.*s", (int)length, value);
	return length > 0;
}

void identity_from_cpuinfo(const struct sysfs *files, struct pmctl_ioc_identity *identity)
{
	char cpuinfo[CPUINFO_HEAD];
	uint32_t implementer;

	memset(identity, 0, sizeof(*identity));
	if (sysfs_read(files, cpuinfo, sizeof(cpuinfo), "/proc/cpuinfo") < 0)
		return;
	implementer = find_number(cpuinfo, "CPU implementer");
	if (implementer) {
		identity->midr = implementer << 24 | find_number(cpuinfo, "CPU variant") << 20 |
				 0xfU << 16 | find_number(cpuinfo, "CPU part") << 4 |
				 find_number(cpuinfo, "CPU revision");
	} else if (find_text(cpuinfo, "vendor_id", identity->vendor, sizeof(identity->vendor))) {
		identity->family = find_number(cpuinfo, "cpu family");
		identity->model = find_number(cpuinfo, "model");
		identity->stepping = find_number(cpuinfo, "stepping");
	}
}

static void identify_arm(uint32_t midr, struct cpu_identity *identity)
{
	identity->vendor = VENDOR_ARM;
	identity->family = midr >> 24;
	identity->model = midr >> 4 & 0xfff;
	identity->stepping = midr & 0xf;
	for (size_t i = 0; i < ARRAY_SIZE(arm_parts); i++) {
		if (arm_parts[i].implementer == identity->family &&
		    arm_parts[i].part == identity->model) {
			snprintf(identity->name, sizeof(identity->name), "%s", arm_parts[i].name);
			return;
		}
	}
	snprintf(identity->name, sizeof(identity->name), "Arm implementer 0x%02x, part 0x%03x",
		 identity->family, identity->model);
}

void identity_of_snapshot(const struct snapshot *snapshot, struct cpu_identity *identity)
{
	const struct pmctl_ioc_identity *raw = &snapshot->identity;
	char cpuinfo[CPUINFO_HEAD];

	if (raw->midr) {
		identify_arm(raw->midr, identity);
		return;
	}
	identity->vendor = VENDOR_OTHER;
	if (strcmp(raw->vendor, "GenuineIntel") == 0)
		identity->vendor = VENDOR_INTEL;
	if (strcmp(raw->vendor, "AuthenticAMD") == 0)
		identity->vendor = VENDOR_AMD;
	identity->family = raw->family;
	identity->model = raw->model;
	identity->stepping = raw->stepping;

	sysfs_read(&snapshot->files, cpuinfo, sizeof(cpuinfo), "/proc/cpuinfo");
	if (!find_text(cpuinfo, "model name", identity->name, sizeof(identity->name)) &&
	    !find_text(cpuinfo, "cpu", identity->name, sizeof(identity->name)))
		snprintf(identity->name, sizeof(identity->name), "Unknown processor");
}
