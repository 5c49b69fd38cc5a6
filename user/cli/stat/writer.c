// SPDX-License-Identifier: MIT
#include "cli/stat/writer.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "cli/memory.h"

#define BACKLOG_BYTES_MAX ((size_t)1 << 20)

struct pending_text {
	char *text; /* NULL if there is none */
	size_t size;
	bool more; /* later text continues it, and does not replace it */
};

struct writer {
	struct destination *destination;
	struct output_options options;
	struct strbuf page; /* where each result becomes text */
	struct output *output; /* for the intervals and the final result */
	pthread_t thread;
	bool has_thread;

	pthread_mutex_t lock; /* guards all below */
	pthread_cond_t changed;
	struct pending_text pending;
	bool writing;
	bool ending;
	bool broken; /* a timeline has a hole, so the rest of it is dropped */
	int error;
};

struct writer *writer_new(struct destination *destination, const struct output_options *options)
{
	struct writer *writer = must(calloc(1, sizeof(*writer)));
	pthread_condattr_t attributes;

	writer->destination = destination;
	writer->options = *options;
	writer->options.terminal_fd = destination->fd;
	writer->output = output_open(strbuf_open(&writer->page), &writer->options);
	pthread_mutex_init(&writer->lock, NULL);
	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
	pthread_cond_init(&writer->changed, &attributes);
	pthread_condattr_destroy(&attributes);
	return writer;
}

void writer_free(struct writer *writer)
{
	if (!writer)
		return;
	pthread_mutex_lock(&writer->lock);
	writer->ending = true;
	pthread_cond_broadcast(&writer->changed);
	pthread_mutex_unlock(&writer->lock);
	if (writer->has_thread)
		pthread_join(writer->thread, NULL);
	output_free(writer->output);
	free(strbuf_close(&writer->page));
	pthread_cond_destroy(&writer->changed);
	pthread_mutex_destroy(&writer->lock);
	free(writer);
}

/* Called with the lock, which it lets go of while it writes. */
static void write_pending(struct writer *writer)
{
	const struct pending_text taken = writer->pending;
	int err;

	writer->pending = (struct pending_text){ 0 };
	if (writer->broken) {
		free(taken.text);
		return;
	}
	writer->writing = true;
	pthread_mutex_unlock(&writer->lock);

	err = destination_write(writer->destination, taken.text, taken.size);
	if (!err)
		err = destination_commit(writer->destination, taken.more);
	free(taken.text);

	pthread_mutex_lock(&writer->lock);
	writer->writing = false;
	if (!writer->broken) {
		writer->error = err;
		writer->broken = err && taken.more;
	}
}

static void *write_until_ending(void *data)
{
	struct writer *writer = data;

	pthread_mutex_lock(&writer->lock);
	while (writer->pending.text || !writer->ending) {
		if (writer->pending.text) {
			write_pending(writer);
			pthread_cond_broadcast(&writer->changed);
		} else {
			pthread_cond_wait(&writer->changed, &writer->lock);
		}
	}
	pthread_mutex_unlock(&writer->lock);
	return NULL;
}

/* It takes no signal: they are the main thread's to pass on. A closed pipe is an error to it. */
static void start_thread(struct writer *writer)
{
	sigset_t all, previous;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &previous);
	writer->has_thread = !pthread_create(&writer->thread, NULL, write_until_ending, writer);
	pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

/* Moves the page's text to the queue. err says whether making it has failed. */
static void queue_page(struct writer *writer, int err, bool more)
{
	struct pending_text *pending = &writer->pending;

	fflush(writer->page.stream);
	pthread_mutex_lock(&writer->lock);
	if (err) {
		writer->error = err;
		writer->broken = true;
	} else {
		const size_t kept = pending->more ? pending->size : 0;

		pending->text = must(realloc(pending->text, kept + writer->page.size + 1));
		memcpy(pending->text + kept, writer->page.text, writer->page.size);
		pending->size = kept + writer->page.size;
		pending->more = more;
	}
	if (!writer->has_thread && pending->text)
		write_pending(writer);
	pthread_cond_broadcast(&writer->changed);
	pthread_mutex_unlock(&writer->lock);
	rewind(writer->page.stream);
}

void writer_save(struct writer *writer, const struct pmctl_result *result)
{
	struct output *output = output_open(writer->page.stream, &writer->options);
	const int err = output_finish(output, result);

	output_free(output);
	if (!writer->has_thread)
		start_thread(writer);
	queue_page(writer, err, false);
}

void writer_add_interval(struct writer *writer, const struct pmctl_result *interval)
{
	/* Prometheus text has only the present state, so each interval replaces the last. */
	const bool more = writer->options.format != FORMAT_PROMETHEUS;

	if (!writer->has_thread)
		start_thread(writer);
	queue_page(writer, output_interval(writer->output, interval), more);
}

void writer_finish(struct writer *writer, const struct pmctl_result *result)
{
	/* The measurement is over, so only a reader that never reads is worth a thread. */
	if (!writer->has_thread && writer->destination->has_reader)
		start_thread(writer);
	queue_page(writer, output_finish(writer->output, result), false);
}

bool writer_is_behind(struct writer *writer)
{
	bool behind;

	pthread_mutex_lock(&writer->lock);
	behind = writer->pending.more && writer->pending.size > BACKLOG_BYTES_MAX;
	pthread_mutex_unlock(&writer->lock);
	return behind;
}

bool writer_wait(struct writer *writer, uint64_t timeout_ns)
{
	const uint64_t end_ns = monotonic_ns() + timeout_ns;
	const struct timespec end = { (time_t)(end_ns / NSEC_PER_SEC),
				      (long)(end_ns % NSEC_PER_SEC) };
	bool done;

	pthread_mutex_lock(&writer->lock);
	do {
		done = !writer->pending.text && !writer->writing;
	} while (!done && !pthread_cond_timedwait(&writer->changed, &writer->lock, &end));
	pthread_mutex_unlock(&writer->lock);
	return done;
}

int writer_error(struct writer *writer)
{
	int err;

	pthread_mutex_lock(&writer->lock);
	err = writer->error;
	pthread_mutex_unlock(&writer->lock);
	return err;
}
