// SPDX-License-Identifier: MIT
/*
 * Usage: play STEP...
 * Plays a program with markers from its arguments. A step is a word of the table below and
 * its one operand, if it takes one; a block is "WORD COUNT [ STEP... ]". In an operand, %t is the
 * thread's index, %i the iteration and %r the rank. A marker call that fails prints its result.
 */
#define _GNU_SOURCE 1
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <omp.h>
#include <pmctl/marker.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CANARY_ERRNO EDOM
#define THREAD_STACK (256 << 10)

struct actor {
	char **steps;
	long thread;
	long iteration;
	pthread_barrier_t *barrier;
};

static void play(struct actor actor);

static _Noreturn void give_up(const char *what)
{
	perror(what);
	_exit(98);
}

#define require(condition, what) ((condition) ? (void)0 : give_up(what))

static long number(const char *text)
{
	return strtol(text, NULL, 0);
}

static long rank(void)
{
	const char *text = getenv("PMI_RANK");

	return text ? number(text) : 0;
}

static double milliseconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* One page fault a page, and none in a sanitizer's shadow. */
static __attribute__((no_sanitize("address", "thread"))) void touch(const char *pages)
{
	const size_t page = (size_t)getpagesize(), size = (size_t)number(pages) * page;
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	char *memory = (char *)syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
				       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0L);

	require(memory != MAP_FAILED, "mmap");
	syscall(SYS_madvise, memory, size, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < size; i += page)
		memory[i] = 1;
	syscall(SYS_munmap, memory, size);
}

static void spin(const char *duration)
{
	const double end = milliseconds(CLOCK_THREAD_CPUTIME_ID) + (double)number(duration);

	while (milliseconds(CLOCK_THREAD_CPUTIME_ID) < end)
		;
}

static void nap(const char *duration)
{
	usleep((useconds_t)number(duration) * 1000);
}

static void post(const char *path)
{
	require(!mkdir(path, 0777), path);
}

static void await(const char *path)
{
	for (int tries = 0; access(path, F_OK); tries++) {
		require(tries < 12000, path);
		usleep(10000);
	}
}

/* "PMU CONFIG CPU COUNT" for the simulator. */
static void add(const char *line)
{
	const int fd = open("/sys/kernel/debug/pmctl_sim/add", O_WRONLY);

	require(fd >= 0 && write(fd, line, strlen(line)) > 0, line);
	close(fd);
}

static void pin(const char *cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(number(cpu), &set);
	require(!sched_setaffinity(0, sizeof(set), &set), "pin");
}

static void read_region(const char *name)
{
	double values[8], seconds;
	uint64_t calls;
	const int count = pmctl_region_read(name, values, 8, &seconds, &calls);

	flockfile(stdout);
	printf("%s: %d events, %llu calls:", name, count, (unsigned long long)calls);
	for (int i = 0; i < count && i < 8; i++)
		printf(" %.15g", values[i]);
	puts("");
	funlockfile(stdout);
}

static void count_entries(const char *path)
{
	DIR *directory = opendir(path);
	int count = 0;

	require(directory, path);
	for (const struct dirent *entry; (entry = readdir(directory));)
		count += entry->d_name[0] != '.';
	closedir(directory);
	printf("%d\n", count);
}

static void print_memory(const char *field)
{
	FILE *status = fopen("/proc/self/status", "r");
	char line[256];

	require(status, "status");
	while (fgets(line, sizeof(line), status))
		if (!strncmp(line, field, strlen(field)))
			printf("%ld\n", number(line + strlen(field) + 1));
	fclose(status);
}

static void close_from(const char *first)
{
	for (int fd = (int)number(first); fd < 4096; fd++)
		close(fd);
}

/* The descriptors of "reuse" and "replace", whose file must stay unread. */
static int decoys[4096];
static int decoy_count;

static int open_decoy(void)
{
	const int fd = open("/proc/self/exe", O_RDONLY);

	require(fd >= 0 && decoy_count < 4096, "decoy");
	return fd;
}

/* Opens so many files. */
static void reuse(const char *count)
{
	for (long i = number(count); i; i--)
		decoys[decoy_count++] = open_decoy();
}

/* Puts a file on that very number. */
static void replace(const char *target)
{
	const int fd = open_decoy();

	decoys[decoy_count++] = dup2(fd, (int)number(target));
	close(fd);
}

static void check_decoys(void)
{
	for (int i = 0; i < decoy_count; i++)
		if (lseek(decoys[i], 0, SEEK_CUR))
			printf("descriptor %d was touched\n", decoys[i]);
}

/* "on" or "off" */
static void switch_counters(const char *state)
{
	require(!prctl(strcmp(state, "on") ? PR_TASK_PERF_EVENTS_DISABLE :
					     PR_TASK_PERF_EVENTS_ENABLE),
		"prctl");
}

/* "OFFSET COUNT": writes so many doubles into the markers' shared memory. */
static void scribble(const char *where)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[512], *count;
	const long offset = strtol(where, &count, 0);

	require(maps, "maps");
	while (fgets(line, sizeof(line), maps)) {
		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		double *start = (double *)(strtoul(line, NULL, 16) + offset);

		for (long i = 0; strstr(line, "pmctl-regions") && i < number(count); i++)
			start[i] = 3.14159;
	}
	fclose(maps);
}

/*
 * "nproc" allows no new process or thread, and "paging" locks all later mappings in memory.
 * "files" prints the limit on descriptors.
 */
static void limit(const char *what)
{
	struct rlimit value = { 0 };

	if (!strcmp(what, "nproc"))
		require(!setrlimit(RLIMIT_NPROC, &value), what);
	else if (!strcmp(what, "paging"))
		require(!mlockall(MCL_FUTURE), what);
	else if (!getrlimit(RLIMIT_NOFILE, &value))
		printf("%ld\n", (long)value.rlim_cur);
}

static void quit(const char *status)
{
	exit((int)number(status));
}

static void quit_at_once(const char *status)
{
	_exit((int)number(status));
}

static void die_by(const char *signal_number)
{
	signal((int)number(signal_number), SIG_DFL);
	raise((int)number(signal_number));
}

static void execute(const char *command)
{
	execl("/bin/sh", "sh", "-c", command, NULL);
	give_up(command);
}

static void say(const char *text)
{
	puts(text);
}

static int begin_null(const char *unused)
{
	(void)unused;
	return pmctl_region_begin(NULL);
}

static const struct {
	const char *word;
	int (*marker)(const char *operand);
	void (*action)(const char *operand);
} steps[] = {
	{ "begin", pmctl_region_begin, NULL },
	{ "end", pmctl_region_end, NULL },
	{ "register", pmctl_region_register, NULL },
	{ "reset", pmctl_region_reset, NULL },
	{ "snapshot", pmctl_marker_snapshot, NULL },
	{ "begin-null", begin_null, NULL },
	{ "read", NULL, read_region },
	{ "touch", NULL, touch },
	{ "spin", NULL, spin },
	{ "sleep", NULL, nap },
	{ "post", NULL, post },
	{ "await", NULL, await },
	{ "add", NULL, add },
	{ "pin", NULL, pin },
	{ "count", NULL, count_entries },
	{ "memory", NULL, print_memory },
	{ "close-from", NULL, close_from },
	{ "reuse", NULL, reuse },
	{ "replace", NULL, replace },
	{ "counters", NULL, switch_counters },
	{ "scribble", NULL, scribble },
	{ "limit", NULL, limit },
	{ "exit", NULL, quit },
	{ "_exit", NULL, quit_at_once },
	{ "raise", NULL, die_by },
	{ "exec", NULL, execute },
	{ "say", NULL, say },
};

/* Every name of a thread passes through one buffer, so its address says nothing. */
static const char *expand(const struct actor *actor, const char *operand)
{
	static __thread char buffer[8192];
	char *end = buffer;

	require(operand && strlen(operand) < sizeof(buffer) - 64, "operand");
	for (; *operand; operand++) {
		if (operand[0] != '%' || !operand[1] || !strchr("tir", operand[1]))
			*end++ = *operand;
		else if (*++operand == 'r')
			end += sprintf(end, "%ld", rank());
		else
			end += sprintf(end, "%ld",
				       *operand == 't' ? actor->thread : actor->iteration);
	}
	*end = '\0';
	return buffer;
}

static bool take_step(const struct actor *actor)
{
	for (size_t i = 0; i < sizeof(steps) / sizeof(steps[0]); i++) {
		const char *operand;
		int result;

		if (strcmp(steps[i].word, actor->steps[0]) != 0)
			continue;
		operand = expand(actor, actor->steps[1]);
		if (steps[i].action) {
			steps[i].action(operand);
			return true;
		}
		errno = CANARY_ERRNO;
		result = steps[i].marker(operand);
		require(errno == CANARY_ERRNO, "a marker changed errno");
		if (result)
			printf("%s %.20s: %d\n", steps[i].word, operand, result);
		return true;
	}
	return false;
}

static void *thread_main(void *actor)
{
	play(*(struct actor *)actor);
	return NULL;
}

static void run_threads(struct actor actor, long count)
{
	struct actor *actors = calloc((size_t)count, sizeof(*actors));
	pthread_t *ids = calloc((size_t)count, sizeof(*ids));
	pthread_attr_t attributes;
	pthread_barrier_t barrier;

	require(actors && ids, "threads");
	pthread_attr_init(&attributes);
#ifndef __SANITIZE_THREAD__
	pthread_attr_setstacksize(&attributes, THREAD_STACK);
#endif
	pthread_barrier_init(&barrier, NULL, (unsigned int)count);
	actor.barrier = &barrier;
	for (long i = 0; i < count; i++) {
		actors[i] = actor;
		actors[i].thread = i;
		require(!pthread_create(&ids[i], &attributes, thread_main, &actors[i]), "thread");
	}
	for (long i = 0; i < count; i++)
		pthread_join(ids[i], NULL);
	pthread_barrier_destroy(&barrier);
	pthread_attr_destroy(&attributes);
	free(ids);
	free(actors);
}

static void run_team(struct actor actor, long count)
{
	pthread_barrier_t barrier;

	pthread_barrier_init(&barrier, NULL, (unsigned int)count);
	actor.barrier = &barrier;
#pragma omp parallel num_threads(count) firstprivate(actor)
	{
		actor.thread = omp_get_thread_num();
		play(actor);
	}
	pthread_barrier_destroy(&barrier);
}

/* "clone" forks behind libc's back, and "detach" does not wait. */
static void run_children(struct actor actor, const char *word, long count)
{
	for (actor.thread = 0; actor.thread < count; actor.thread++) {
		const pid_t child = strcmp(word, "clone") ?
					    fork() :
					    (pid_t)syscall(SYS_clone, SIGCHLD, 0L, 0L, 0L, 0L);

		require(child >= 0, "fork");
		if (!child) {
			play(actor);
			_exit(0);
		}
	}
	while (strcmp(word, "detach") && wait(NULL) > 0)
		;
}

static void run_block(struct actor actor, const char *word, long count)
{
	if (!strcmp(word, "threads")) {
		run_threads(actor, count);
	} else if (!strcmp(word, "omp")) {
		run_team(actor, count);
	} else if (!strcmp(word, "fork") || !strcmp(word, "clone") || !strcmp(word, "detach")) {
		run_children(actor, word, count);
	} else if (!strcmp(word, "repeat")) {
		for (actor.iteration = 0; actor.iteration < count; actor.iteration++)
			play(actor);
	} else {
		require(!strcmp(word, "thread") || !strcmp(word, "rank"), word);
		if (count == (word[0] == 't' ? actor.thread : rank()))
			play(actor);
	}
}

/* Returns the step after the block. */
static char **take_block(struct actor actor)
{
	char **step = actor.steps;

	require(step[1] && step[2] && !strcmp(step[2], "["), step[0]);
	actor.steps += 3;
	run_block(actor, step[0], number(step[1]));
	step += 3;
	for (int depth = 1; depth; step++) {
		require(*step, "missing ]");
		depth += !strcmp(*step, "[") - !strcmp(*step, "]");
	}
	return step;
}

/* Steps without an operand. "spread FIRST" pins each thread to a CPU of its own. */
static int take_special(const struct actor *actor)
{
	const char *word = actor->steps[0];
	char cpu[32];

	if (!strcmp(word, "spread")) {
		snprintf(cpu, sizeof(cpu), "%ld", number(actor->steps[1]) + actor->thread);
		pin(cpu);
		return 2;
	}
	if (!strcmp(word, "barrier") && actor->barrier)
		pthread_barrier_wait(actor->barrier);
	else if (!strcmp(word, "next"))
		require(!pmctl_marker_next_group(), word);
	else if (!strcmp(word, "init"))
		require(pmctl_marker_init() >= 0, word);
	else
		return 0;
	return 1;
}

static void play(struct actor actor)
{
	while (*actor.steps && strcmp(*actor.steps, "]") != 0) {
		const int taken = take_step(&actor) ? 2 : take_special(&actor);

		actor.steps = taken ? actor.steps + taken : take_block(actor);
	}
}

int main(int argc, char **argv)
{
	(void)argc;
	setvbuf(stdout, NULL, _IOLBF, 0);
	play((struct actor){ .steps = argv + 1 });
	check_decoys();
	return 0;
}
