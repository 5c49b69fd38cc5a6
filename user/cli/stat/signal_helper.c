// SPDX-License-Identifier: MIT
#include "cli/stat/signal_helper.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* A batch system signals a job's processes one by one, so ours may come a little later. */
static const struct timespec grace = { .tv_nsec = 50L * 1000 * 1000 };

/* Only a helper that someone has stopped takes this long. */
#define ANSWER_TIMEOUT_MS 5000

struct helper_request {
	int signal; /* to ask about, or 0 */
	pid_t program; /* to guard from now on, if there is no signal */
};

/* Otherwise `pkill pmctl` would look like a signal to the whole job. */
static void take_other_name(char **argv)
{
	static const char name[] = "signal-witness";
	char *const start = program_invocation_name;
	size_t size;

	while (argv[1])
		argv++;
	size = (size_t)(*argv + strlen(*argv) - start);
	memset(start, 0, size);
	memcpy(start, name, size < sizeof(name) ? size : sizeof(name));
	prctl(PR_SET_NAME, name);
}

static _Noreturn void serve(int socket)
{
	struct helper_request request;
	pid_t program = 0;

	while (recv(socket, &request, sizeof(request), 0) == sizeof(request)) {
		sigset_t asked;
		bool seen;

		if (!request.signal) {
			program = request.program;
			continue;
		}
		sigemptyset(&asked);
		sigaddset(&asked, request.signal);
		seen = sigtimedwait(&asked, NULL, &grace) == request.signal;
		send(socket, &seen, sizeof(seen), MSG_NOSIGNAL);
	}
	if (program)
		kill(program, SIGKILL);
	_exit(0);
}

/* Without a helper every signal is passed on, which is the lesser harm. */
void signal_helper_start(struct signal_helper *helper, char **argv)
{
	sigset_t all, previous;
	int sockets[2];
	pid_t pid;

	*helper = (struct signal_helper){ .socket = -1 };
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets))
		return;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &previous);
	pid = fork();
	if (!pid) {
		for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
			close(fd);
		close(sockets[0]);
		take_other_name(argv);
		serve(sockets[1]);
	}
	sigprocmask(SIG_SETMASK, &previous, NULL);
	close(sockets[1]);
	if (pid > 0)
		*helper = (struct signal_helper){ .pid = pid, .socket = sockets[0] };
	else
		close(sockets[0]);
}

void signal_helper_stop(struct signal_helper *helper)
{
	if (!helper->pid)
		return;
	kill(helper->pid, SIGKILL);
	waitpid(helper->pid, NULL, 0);
	close(helper->socket);
	helper->pid = 0;
}

static bool ask(const struct signal_helper *helper, struct helper_request request)
{
	return helper->pid && send(helper->socket, &request, sizeof(request),
				   MSG_NOSIGNAL | MSG_DONTWAIT) == sizeof(request);
}

void signal_helper_guard(const struct signal_helper *helper, pid_t program)
{
	ask(helper, (struct helper_request){ .program = program });
}

bool signal_helper_saw(const struct signal_helper *helper, int signal)
{
	struct pollfd answer = { .fd = helper->socket, .events = POLLIN };
	bool seen;

	while (recv(helper->socket, &seen, sizeof(seen), MSG_DONTWAIT) > 0)
		continue; /* a late answer to an earlier question */
	return ask(helper, (struct helper_request){ .signal = signal }) &&
	       poll(&answer, 1, ANSWER_TIMEOUT_MS) > 0 &&
	       recv(helper->socket, &seen, sizeof(seen), 0) > 0 && seen;
}
