// SPDX-License-Identifier: MIT
#include "fake_pmus.h"

#include <inttypes.h>
#include <string.h>

#include "lib/api/context.h"
#include "lib/event/resolve.h"

void fake_pmu(struct fake_tree *tree, const char *name, const char *files)
{
	char copy[1024], *rest = copy;

	snprintf(copy, sizeof(copy), "%s", files);
	while (rest) {
		char *content = strsep(&rest, " ");
		const char *file = strsep(&content, "=");

		fake_write(tree, content, PMU_DIRECTORY "/%s/%s", name, file);
	}
}

void fake_x86_core_pmu(struct fake_tree *tree, const char *name, uint32_t type)
{
	fake_write_number(tree, type, PMU_DIRECTORY "/%s/type", name);
	fake_pmu(tree, name,
		 "format/event=config:0-7 format/umask=config:8-15 format/edge=config:18 "
		 "format/inv=config:23 format/cmask=config:24-31 format/ldlat=config1:0-15 "
		 "events/instructions=event=0xc0 events/cpu-cycles=event=0x3c "
		 "events/mem-loads=event=0xcd,umask=0x1,ldlat=3");
}

void fake_imc(struct fake_tree *tree, uint32_t number, const char *cpumask)
{
	char name[32];

	snprintf(name, sizeof(name), "uncore_imc_%u", number);
	fake_write_number(tree, 20 + number, PMU_DIRECTORY "/%s/type", name);
	fake_write(tree, cpumask, PMU_DIRECTORY "/%s/cpumask", name);
	fake_pmu(tree, name,
		 "format/event=config:0-7 format/umask=config:8-15 format/thresh=config:24-31 "
		 "events/cas_count_read=event=0x04,umask=0x0f events/cas_count_read.unit=MiB "
		 "events/cas_count_read.scale=6.103515625e-5");
}

void fake_fx700(struct fake_tree *tree)
{
	fake_a64fx(tree, FAKE_FX700);
	fake_pmu(tree, "armv8_pmuv3_0",
		 "type=8 cpus=0-47 format/event=config:0-15 format/long=config1:0");
}

void fake_icelake(struct fake_tree *tree)
{
	fake_x86(tree, &(struct fake_x86){ .family = 6, .model = 0x6a, .packages = 2, .cores = 4 });
	fake_x86_core_pmu(tree, "cpu", 4);
}

const struct event *resolved_with(struct fake_tree *tree, const char *name, const char *label)
{
	static struct event event;

	event_release(&event);
	if (event_resolve(&tree->ctx->catalog, name, label, DEVICES_FOUND, &event))
		fail_msg("%s: %s", name, pmctl_error(tree->ctx));
	return &event;
}

void assert_refused(struct fake_tree *tree, const char *name, int error, const char *text)
{
	struct event event;

	assert_int_equal(-event_resolve(&tree->ctx->catalog, name, NULL, DEVICES_FOUND, &event),
			 error);
	if (!strstr(pmctl_error(tree->ctx), text))
		fail_msg("%s: \"%s\" lacks \"%s\"", name, pmctl_error(tree->ctx), text);
}

void assert_unsupported(const struct event *event, uint64_t cause, const char *text)
{
	assert_int_equal(event->instance_count, 0);
	assert_int_equal(event->notes, cause);
	if (!event->detail || !strstr(event->detail, text))
		fail_msg("%s: \"%s\" lacks \"%s\"", event->name, event->detail, text);
}

void assert_instances(const struct event *event, const char *expected)
{
	char actual[2048] = "";

	for (uint32_t i = 0; i < event->instance_count; i++) {
		const struct pmu_instance *instance = &event->instances[i];
		char word[256], cpus[128];

		snprintf(word, sizeof(word), "%s:%" PRIx64 "@%d[%s]", instance->encoding.pmu,
			 instance->encoding.config[0], instance->id,
			 cpumask_format(&instance->cpus, cpus, sizeof(cpus)));
		append_word(actual, sizeof(actual), " ", word);
	}
	assert_string_equal(actual, expected);
}
