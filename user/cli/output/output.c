// SPDX-License-Identifier: MIT
#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/memory.h"
#include "cli/output/view.h"
#include "cli/text.h"

#define USUAL_WIDTH 80
#define NARROWEST 40

/* Ranks share terminals and pipes, so whatever fits in here goes out in one write. */
#define BUFFER_SIZE (1 << 20)

struct output {
	const struct view *view;
	struct canvas canvas;
	FILE *target;
	int error;
	char *buffer;
};

struct filter {
	pmctl_row_fn visit;
	void *data;
};

static int pass_interval_row(const struct pmctl_row *row, void *data)
{
	const struct filter *filter = data;

	return isnan(row->time_s) ? 0 : filter->visit(row, filter->data);
}

int view_rows(const struct pmctl_result *result, bool last, pmctl_row_fn visit, void *data)
{
	struct filter filter = { visit, data };

	return last ? pmctl_result_rows(result, visit, data) :
		      pmctl_result_rows(result, pass_interval_row, &filter);
}

static int write_json(struct canvas *canvas, const struct pmctl_result *result, bool last)
{
	return pmctl_result_save(result, canvas->stream,
				 canvas->save_flags | (last ? 0 : PMCTL_SAVE_INTERVAL) |
					 (canvas->begun ? PMCTL_SAVE_CONTINUE : 0));
}

static const struct view json_view = { .write = write_json };

/* Past the target's own buffer, which would cut the text into pieces of its size. */
static ssize_t forward(void *cookie, const char *text, size_t size)
{
	struct output *output = cookie;

	if (!output->error && fflush(output->target))
		output->error = -errno;
	for (size_t done = 0; !output->error && done < size;) {
		const ssize_t written = write(fileno(output->target), text + done, size - done);

		if (written >= 0)
			done += (size_t)written;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ fileno(output->target), POLLOUT, 0 }, 1, -1);
		else if (errno != EINTR)
			output->error = -errno;
	}
	return output->error ? 0 : (ssize_t)size;
}

static size_t width_of(FILE *stream)
{
	struct winsize size;

	if (ioctl(fileno(stream), TIOCGWINSZ, &size) || size.ws_col < NARROWEST)
		return USUAL_WIDTH;
	return size.ws_col;
}

int output_new(FILE *stream, enum format format, struct output **output)
{
	static const struct view *const views[] = { &table_view, &csv_view, &json_view,
						    &html_view };
	struct output *made = calloc(1, sizeof(*made));

	*output = NULL;
	if (!made)
		return -ENOMEM;
	made->view = views[format];
	made->target = stream;
	made->buffer = malloc(BUFFER_SIZE);
	made->canvas = (struct canvas){
		.stream = fopencookie(made, "w", (cookie_io_functions_t){ .write = forward }),
		.terminal = isatty(fileno(stream)),
		.width = width_of(stream),
		.state = calloc(1, made->view->state_size + 1),
	};
	if (!made->buffer || !made->canvas.stream || !made->canvas.state) {
		output_free(made);
		return -ENOMEM;
	}
	setvbuf(made->canvas.stream, made->buffer, _IOFBF, BUFFER_SIZE);
	*output = made;
	return 0;
}

struct output *output_open(FILE *stream, const struct output_options *options)
{
	static const struct view *const views[] = { &table_view, &csv_view, &json_view,
						    &html_view };
	struct output *output = must(calloc(1, sizeof(*output)));

	output->view = views[options->format];
	output->canvas = (struct canvas){
		.stream = stream,
		.terminal = isatty(options->terminal_fd),
		.width = text_columns(options->terminal_fd),
		.peaks = options->peaks,
		.save_flags = options->save_flags,
		.state = must(calloc(1, output->view->state_size + 1)),
	};
	return output;
}

void output_free(struct output *output)
{
	if (!output)
		return;
	if (output->view->release && output->canvas.state)
		output->view->release(output->canvas.state);
	if (output->target && output->canvas.stream)
		fclose(output->canvas.stream);
	free(output->canvas.state);
	free(output->buffer);
	free(output);
}

void output_set_peaks(struct output *output, struct peaks peaks)
{
	output->canvas.peaks = peaks;
}

static int write_result(struct output *output, const struct pmctl_result *result, bool last)
{
	const int err = output->view->write(&output->canvas, result, last);

	output->canvas.begun = true;
	if (fflush(output->canvas.stream) && !output->error)
		return errno ? -errno : -EIO;
	return output->error ? output->error : err;
}

int output_interval(struct output *output, const struct pmctl_result *interval)
{
	return write_result(output, interval, false);
}

int output_finish(struct output *output, const struct pmctl_result *result)
{
	return write_result(output, result, true);
}
