// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/memory.h"
#include "cli/output/formatter.h"
#include "cli/text.h"

static int json_write(struct output *output, const struct pmctl_result *result)
{
	unsigned int flags = output->options.save_flags;

	if (!output->finishing)
		flags |= PMCTL_SAVE_INTERVAL;
	if (output->begun)
		flags |= PMCTL_SAVE_CONTINUE;
	return pmctl_result_save(result, output->stream, flags);
}

static const struct formatter json_formatter = { .write = json_write };

struct output *output_open(FILE *stream, const struct output_options *options)
{
	static const struct formatter *const formatters[] = {
		[FORMAT_TABLE] = &terminal_formatter, [FORMAT_CSV] = &csv_formatter,
		[FORMAT_JSON] = &json_formatter,      [FORMAT_PROMETHEUS] = &prometheus_formatter,
		[FORMAT_HTML] = &html_formatter,
	};
	struct output *output = must(malloc(sizeof(*output)));

	*output = (struct output){
		.formatter = formatters[options->format],
		.options = *options,
		.stream = stream,
		.terminal = isatty(options->terminal_fd),
		.width = text_columns(options->terminal_fd),
	};
	if (output->formatter->state_size)
		output->state = must(calloc(1, output->formatter->state_size));
	return output;
}

void output_free(struct output *output)
{
	if (!output)
		return;
	if (output->formatter->release)
		output->formatter->release(output->state);
	free(output->state);
	free(output);
}

int output_interval(struct output *output, const struct pmctl_result *interval)
{
	const int err = output->formatter->write(output, interval);

	output->begun = true;
	if (fflush(output->stream))
		return -errno;
	if (ferror(output->stream))
		return -EIO;
	return err;
}

int output_finish(struct output *output, const struct pmctl_result *result)
{
	output->finishing = true;
	return output_interval(output, result);
}
