// SPDX-License-Identifier: MIT
/*
 * Usage: player conduct SCRIPT...    plays each script, and prints its times and its result files
 *        player act ACTOR            is a measured program; a script starts it under pmctl
 *
 * A script's lines are "ACTOR VERB OPERAND". Actor 0 is the conductor, and the others are threads
 * and processes of the measured programs. One step runs at a time, in the script's order, so what
 * each counter should have seen does not depend on the scheduler.
 */
#define _GNU_SOURCE 1
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <grp.h>
#include <linux/futex.h>
#include <linux/perf_event.h>
#include <omp.h>
#include <pmctl/marker.h>
#include <pthread.h>
#include <pwd.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define STAGE_FILE "/dev/shm/oracle"
#define CONDUCTOR 0
#define MAX_ACTORS 32
#define MAX_STEPS 2048
#define MAX_WORDS 48
#define MAX_RIVALS 64
#define STEP_TIMEOUT_S 120

struct step {
	int actor;
	char verb[16];
	char operand[400];
	double start, end;
	int outcome;
};

/* Shared by all actors. */
struct stage {
	int step_count;
	atomic_int current;
	atomic_int cue[MAX_ACTORS]; /* a futex, which is 1 when it is the actor's turn */
	bool busy[MAX_ACTORS]; /* it spins while it waits */
	pid_t launched[MAX_ACTORS]; /* by the conductor; also the id of a process group */
	struct step steps[MAX_STEPS];
};

static struct stage *stage;
static int rivals[MAX_RIVALS], rival_count;

static void act(int actor);
static void perform_step(void);

static double seconds_on(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static int number(const char *text)
{
	return (int)strtol(text, NULL, 0);
}

static void stage_map(void)
{
	int fd = open(STAGE_FILE, O_RDWR);

	stage = mmap(NULL, sizeof(*stage), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (stage == MAP_FAILED)
		err(2, STAGE_FILE);
	close(fd);
}

static void wake(int actor)
{
	stage->cue[actor] = 1;
	syscall(SYS_futex, &stage->cue[actor], FUTEX_WAKE, 1);
}

/* Ends the current step. After the last one it is the conductor's turn. */
static void hand_over(void)
{
	int next = stage->current + 1;
	int actor = next < stage->step_count ? stage->steps[next].actor : CONDUCTOR;
	bool same = actor == stage->steps[next - 1].actor;

	stage->steps[next - 1].end = seconds_on(CLOCK_MONOTONIC);
	stage->current = next;
	if (same)
		stage->cue[actor] = 1;
	else
		wake(actor);
}

/* The emulator then runs another CPU. */
static void cpu_relax(void)
{
#ifdef __aarch64__
	asm volatile("yield");
#else
	asm volatile("pause");
#endif
}

/* Returns false if the turn did not come within a moment. */
static bool take_turn(int actor)
{
	const struct timespec moment = { .tv_sec = 1 };

	if (stage->busy[actor])
		cpu_relax();
	else if (!stage->cue[actor])
		syscall(SYS_futex, &stage->cue[actor], FUTEX_WAIT, 0, &moment);
	return stage->cue[actor] && atomic_exchange(&stage->cue[actor], 0);
}

/* The verbs. What one returns is recorded as the step's outcome; 0 is the usual. */

static int pin(const char *cpus)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	for (char *end; *cpus; cpus = end + !!*end)
		CPU_SET(strtol(cpus, &end, 10), &set);
	return sched_setaffinity(0, sizeof(set), &set) ? errno : 0;
}

/* "PATH TEXT", where a semicolon stands for a new line. */
static int write_file(const char *operand)
{
	char *text = strdupa(operand), *path = strsep(&text, " ");
	int fd = open(path, O_WRONLY), outcome;

	for (char *end = text; (end = strchr(end, ';'));)
		*end = '\n';
	outcome = write(fd, text, strlen(text)) < 0 ? errno : 0;
	close(fd);
	return outcome;
}

static int make_directory(const char *path)
{
	return mkdir(path, 0755) ? errno : 0;
}

static int nap(const char *milliseconds)
{
	return usleep(1000 * number(milliseconds));
}

static int spin(const char *milliseconds)
{
	double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + number(milliseconds) / 1e3;

	while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < end)
		cpu_relax();
	return 0;
}

static int nothing(const char *unused)
{
	(void)unused;
	return 0;
}

static int stay_busy(const char *yes)
{
	stage->busy[stage->steps[stage->current].actor] = number(yes);
	return 0;
}

static void *thread_main(void *actor)
{
	act(number(actor));
	return NULL;
}

static int start_thread(const char *actor)
{
	pthread_t thread;

	return pthread_create(&thread, NULL, thread_main, (void *)actor);
}

static int start_process(const char *actor)
{
	pid_t child = fork();

	if (!child)
		act(number(actor));
	return child < 0 ? errno : 0;
}

/* A parallel region's body. Its threads are the actors from first on, until first's "join". */
static void act_in_team(int first)
{
	const int actor = first + omp_get_thread_num();

#pragma omp barrier
	if (actor == first)
		hand_over();
	for (;;) {
		if (!take_turn(actor))
			continue;
		if (!strcmp(stage->steps[stage->current].verb, "join"))
			break;
		perform_step();
	}
	if (actor != first)
		return;
	stage->steps[stage->current].start = seconds_on(CLOCK_MONOTONIC);
	for (int thread = 1; thread < omp_get_num_threads(); thread++)
		wake(first + thread);
}

/* All threads enter during this step and leave during "join", which ends when this returns. */
static int team(const char *threads)
{
	const int first = stage->steps[stage->current].actor;

#pragma omp parallel num_threads(number(threads))
	act_in_team(first);
	return 0;
}

static int wait_for_child(const char *unused)
{
	(void)unused;
	return wait(NULL) < 0 ? errno : 0;
}

static int quit(const char *unused)
{
	(void)unused;
	hand_over();
	exit(0);
}

static int die(const char *unused)
{
	(void)unused;
	hand_over();
	return raise(SIGKILL);
}

static int next_group(const char *unused)
{
	(void)unused;
	return pmctl_marker_next_group();
}

/* As a careless program does: closes every descriptor, and gives their numbers to a file. */
static int replace_descriptors(const char *path)
{
	glob_t open_files;
	int fd = open(path, O_RDONLY);

	if (glob("/proc/self/fd/*", GLOB_NOSORT, NULL, &open_files))
		return EIO;
	for (size_t i = 0; i < open_files.gl_pathc; i++) {
		int victim = number(basename(open_files.gl_pathv[i]));

		if (victim <= STDERR_FILENO)
			continue;
		if (fd < 0)
			close(victim);
		else
			dup2(fd, victim);
	}
	globfree(&open_files);
	return 0;
}

static int switch_counters_off(const char *unused)
{
	(void)unused;
	return prctl(PR_TASK_PERF_EVENTS_DISABLE);
}

/* "ACTOR USER CPUS [NAME=VALUE]... PROGRAM ARG...". An argument @N becomes actor N's pid. */
static int launch(const char *operand)
{
	char *rest = strdupa(operand), *words[MAX_WORDS + 1] = {}, **command = words + 3;
	const struct passwd *user;
	pid_t child = fork();

	if (child) {
		setpgid(child, child);
		stage->launched[number(operand)] = child;
		return child < 0 ? errno : 0;
	}
	for (int i = 0; i < MAX_WORDS; i++)
		words[i] = strsep(&rest, " ");
	user = getpwnam(words[1]);
	if (!user || setpgid(0, 0) || pin(words[2]) || initgroups(user->pw_name, user->pw_gid) ||
	    setgid(user->pw_gid) || setuid(user->pw_uid))
		err(2, "%s", operand);
	while (strchr(*command, '='))
		putenv(*command++);
	for (char **word = command; *word; word++)
		if (**word == '@' && asprintf(word, "%d", stage->launched[number(*word + 1)]) < 0)
			err(2, "%s", operand);
	execvp(*command, command);
	err(2, "%s", *command);
}

/* Returns the exit status of what was launched, as a shell gives it. */
static int reap(const char *actor)
{
	int status;

	alarm(STEP_TIMEOUT_S);
	if (waitpid(stage->launched[number(actor)], &status, 0) < 0)
		return -errno;
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

/* As a launcher ends a rank. Orphans come to the conductor, which waits until all are gone. */
static void kill_group(pid_t group)
{
	kill(-group, SIGKILL);
	while (waitpid(-group, NULL, 0) > 0)
		continue;
}

static int kill_rank(const char *actor)
{
	kill_group(stage->launched[number(actor)]);
	return 0;
}

static int await_file(const char *path)
{
	double deadline = seconds_on(CLOCK_MONOTONIC) + STEP_TIMEOUT_S / 4.0;
	struct stat file;

	while (stat(path, &file) || !file.st_size) {
		if (seconds_on(CLOCK_MONOTONIC) > deadline)
			return ETIMEDOUT;
		usleep(20000);
	}
	return 0;
}

/* "CPU COUNT": another user of perf takes that many counters there. */
static int open_rivals(const char *operand)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = PERF_TYPE_HARDWARE,
					.config = PERF_COUNT_HW_BRANCH_MISSES,
					.pinned = 1 };

	for (int i = number(strchr(operand, ' ')); i > 0 && rival_count < MAX_RIVALS; i--) {
		int fd = (int)syscall(SYS_perf_event_open, &attr, -1, number(operand), -1,
				      PERF_FLAG_FD_CLOEXEC);

		if (fd < 0)
			return errno;
		rivals[rival_count++] = fd;
	}
	return 0;
}

static int close_rivals(const char *unused)
{
	(void)unused;
	while (rival_count)
		close(rivals[--rival_count]);
	return 0;
}

static const struct {
	const char *name;
	int (*perform)(const char *operand);
} verbs[] = {
	{ "pin", pin },
	{ "write", write_file },
	{ "mkdir", make_directory },
	{ "sleep", nap },
	{ "spin", spin },
	{ "arrive", nothing },
	{ "measured", nothing },
	{ "busy", stay_busy },
	{ "thread", start_thread },
	{ "fork", start_process },
	{ "team", team },
	{ "wait", wait_for_child },
	{ "exit", quit },
	{ "die", die },
	{ "register", pmctl_region_register },
	{ "begin", pmctl_region_begin },
	{ "end", pmctl_region_end },
	{ "next", next_group },
	{ "close", replace_descriptors },
	{ "mute", switch_counters_off },
	{ "launch", launch },
	{ "reap", reap },
	{ "kill", kill_rank },
	{ "await", await_file },
	{ "rival", open_rivals },
	{ "unrival", close_rivals },
};

static void perform_step(void)
{
	struct step *step = &stage->steps[stage->current];
	size_t verb = 0;

	while (strcmp(verbs[verb].name, step->verb))
		if (++verb == sizeof(verbs) / sizeof(*verbs))
			errx(2, "no verb '%s'", step->verb);
	step->start = seconds_on(CLOCK_MONOTONIC);
	step->outcome = verbs[verb].perform(step->operand);
	hand_over();
}

static void act(int actor)
{
	for (;;)
		if (take_turn(actor))
			perform_step();
}

static void script_load(const char *path)
{
	FILE *script = fopen(path, "re");
	char line[sizeof(struct step)];

	if (!script)
		err(2, "%s", path);
	memset(stage, 0, offsetof(struct stage, steps));
	while (fgets(line, sizeof(line), script)) {
		struct step *step = &stage->steps[stage->step_count];

		if (++stage->step_count > MAX_STEPS)
			errx(2, "%s is too long", path);
		*step = (struct step){};
		sscanf(line, "%d %15s %399[^\n]", &step->actor, step->verb, step->operand);
	}
	fclose(script);
	stage->cue[stage->steps[0].actor] = 1;
}

/* Whether the step waits for a program that will never come, since its pmctl has ended. */
static bool is_abandoned(const struct step *step)
{
	siginfo_t ended = {};

	if (strcmp(step->verb, "arrive"))
		return false;
	waitid(P_PID, stage->launched[step->actor], &ended, WEXITED | WNOHANG | WNOWAIT);
	return ended.si_pid;
}

static void script_play(void)
{
	int waited = 0, waited_for = 0;

	while (stage->current < stage->step_count) {
		if (take_turn(CONDUCTOR)) {
			if (stage->current < stage->step_count)
				perform_step();
			continue;
		}
		if (waited_for != stage->current)
			waited = 0;
		waited_for = stage->current;
		if (++waited > STEP_TIMEOUT_S || is_abandoned(&stage->steps[waited_for]))
			break;
	}
	for (int actor = 0; actor < MAX_ACTORS; actor++)
		if (stage->launched[actor] > 0)
			kill_group(stage->launched[actor]);
	close_rivals("");
}

/* Prints each file of the working directory under a line with its size, and removes it. */
static void print_files(void)
{
	char buffer[1 << 16];
	glob_t files;

	if (glob("*", 0, NULL, &files))
		return;
	for (size_t i = 0; i < files.gl_pathc; i++) {
		int fd = open(files.gl_pathv[i], O_RDONLY);
		struct stat file;
		ssize_t size;

		if (fstat(fd, &file))
			err(2, "%s", files.gl_pathv[i]);
		printf("file %s %jd\n", files.gl_pathv[i], (intmax_t)file.st_size);
		while ((size = read(fd, buffer, sizeof(buffer))) > 0)
			fwrite(buffer, 1, size, stdout);
		close(fd);
		unlink(files.gl_pathv[i]);
	}
	globfree(&files);
}

static void interrupt(int signal)
{
	(void)signal;
}

static void conduct(char **scripts)
{
	int fd = open(STAGE_FILE, O_RDWR | O_CREAT, 0600);

	if (fchmod(fd, 0666) || ftruncate(fd, sizeof(*stage)) || close(fd))
		err(2, STAGE_FILE);
	stage_map();
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = interrupt }, NULL);

	for (; *scripts; scripts++) {
		int messages = open("messages", O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
		int own_stderr = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);

		script_load(*scripts);
		dup2(messages, STDERR_FILENO);
		script_play();
		alarm(0);
		dup2(own_stderr, STDERR_FILENO);
		close(own_stderr);
		close(messages);

		printf("script %s\n", *scripts);
		for (const struct step *step = stage->steps; step < stage->steps + stage->current;
		     step++)
			printf("step %.6f %.6f %d\n", step->start, step->end, step->outcome);
		print_files();
		printf("end\n");
		fflush(stdout);
	}
}

int main(int argc, char **argv)
{
	if (argc > 1 && !strcmp(argv[1], "conduct")) {
		conduct(argv + 2);
		return 0;
	}
	if (argc != 3 || strcmp(argv[1], "act"))
		errx(2, "usage: player conduct SCRIPT... | act ACTOR");
	stage_map();
	act(number(argv[2]));
}
