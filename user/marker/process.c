// SPDX-License-Identifier: MIT
#include "marker/process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "marker/descriptor.h"

/* How much smaller each further attempt to map the shared memory is. */
#define SHRINK_FACTOR 32

bool marker_off;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct marker_shm *shm;
static struct shm_process *entry;
static struct rank_table ranks;
static char channel_name[108];
static int **counter_fds; /* by group and shared counter */

struct caller_state caller_save(void)
{
	struct caller_state state = { .error = errno };

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state.cancel);
	return state;
}

void caller_restore(struct caller_state state)
{
	pthread_setcancelstate(state.cancel, NULL);
	errno = state.error;
}

static int ask(struct channel_request *request, int *fd)
{
	const int connection = channel_connect(channel_name);
	int err;

	if (connection < 0)
		return connection;
	request->format = SHM_FORMAT;
	err = channel_ask(connection, request, fd);
	close(connection);
	return err;
}

int process_ask(struct channel_request request)
{
	int fd = -1;
	const int err = ask(&request, &fd);

	return err ? err : fd;
}

int process_tell(struct channel_request request)
{
	return ask(&request, NULL);
}

/*
 * The page in front stops an array that the program overruns before it reaches the shared memory.
 * After mlockall(MCL_FUTURE), a mapping that was usable at once would be filled with memory.
 */
static void *map_guarded(int fd, size_t size)
{
	const size_t guard = (size_t)getpagesize();
	char *start = mmap(NULL, guard + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	void *mapping;

	if (start == MAP_FAILED)
		return NULL;
	mapping = mmap(start + guard, size, PROT_NONE, MAP_SHARED | MAP_FIXED, fd, 0);
	munlock(start, guard + size);
	if (mapping == MAP_FAILED || mprotect(mapping, size, PROT_READ | PROT_WRITE)) {
		munmap(start, guard + size);
		return NULL;
	}
	madvise(mapping, size, MADV_DONTDUMP);
	return mapping;
}

/* Under a limit on address space, takes little of it and makes everyone stay within that. */
static struct marker_shm *map_shm(int fd)
{
	struct marker_shm *mapping;
	struct stat file;
	size_t size;
	bool fits;

	if (fstat(fd, &file))
		return NULL;
	size = shm_size_within_limits((size_t)file.st_size);
	mapping = map_guarded(fd, size);
	while (!mapping && size / SHRINK_FACTOR >= SHM_MIN_SIZE) {
		size /= SHRINK_FACTOR;
		mapping = map_guarded(fd, size);
	}
	if (!mapping)
		return NULL;
	shm_mutex_lock(&mapping->lock);
	fits = mapping->used <= size;
	if (fits && size < mapping->size)
		mapping->size = (uint32_t)size;
	pthread_mutex_unlock(&mapping->lock);
	if (!fits)
		munmap(mapping, size);
	return fits ? mapping : NULL;
}

static void forget_counters(const struct marker_shm *mapping)
{
	for (uint32_t i = 0; i < mapping->group_count; i++)
		for (uint32_t j = 0; j < shm_group(mapping, i)->shared_count; j++)
			counter_fds[i][j] = -1;
}

static bool make_counter_table(const struct marker_shm *mapping)
{
	size_t count = 1;
	int *next;

	for (uint32_t i = 0; i < mapping->group_count; i++)
		count += shm_group(mapping, i)->shared_count;
	counter_fds = malloc(mapping->group_count * sizeof(*counter_fds) + count * sizeof(*next));
	if (!counter_fds)
		return false;
	next = (int *)(counter_fds + mapping->group_count);
	for (uint32_t i = 0; i < mapping->group_count; i++) {
		counter_fds[i] = next;
		next += shm_group(mapping, i)->shared_count;
	}
	forget_counters(mapping);
	return true;
}

/* Without it the other ranks would take this one's shares too, so the program stays unmeasured. */
static bool map_rank_table(const struct marker_shm *mapping)
{
	int fd;

	if (!mapping->among_ranks)
		return true;
	fd = process_ask((struct channel_request){ .kind = REQUEST_RANKS });
	if (fd < 0)
		return false;
	ranks = (struct rank_table){ map_guarded(fd, RANK_TABLE_SIZE), mapping->rank_member, -1 };
	close(fd);
	return ranks.base;
}

static struct marker_shm *attach(void)
{
	const char *name = secure_getenv(CHANNEL_VARIABLE);
	struct marker_shm *mapping;
	int fd;

	if (!name || !*name || strlen(name) >= sizeof(channel_name))
		return NULL;
	memcpy(channel_name, name, strlen(name) + 1);
	fd = process_ask((struct channel_request){ .kind = REQUEST_SHM });
	if (fd < 0)
		return NULL;
	mapping = map_shm(fd);
	close(fd);
	if (!mapping || !map_rank_table(mapping) || !make_counter_table(mapping))
		return NULL;
	add_atomic(mapping->attached, 1);
	return mapping;
}

struct marker_shm *process_shm(void)
{
	if (load_acquire(shm) || load_relaxed(marker_off))
		return shm;
	pthread_mutex_lock(&lock);
	if (!shm && !load_relaxed(marker_off)) {
		struct marker_shm *mapping = attach();

		if (mapping)
			store_release(shm, mapping);
		else
			store_relaxed(marker_off, true);
	}
	pthread_mutex_unlock(&lock);
	return shm;
}

/* The connection stays open, unused, until the process ends or executes another program. */
static void ask_to_be_watched(const struct shm_process *process)
{
	const struct channel_request request = {
		.format = SHM_FORMAT,
		.kind = REQUEST_WATCH,
		.process = shm_offset(shm, process),
	};
	int connection;

	descriptor_expect();
	connection = descriptor_keep(channel_connect(channel_name));
	if (connection >= 0 && channel_ask(connection, &request, NULL))
		descriptor_close(connection);
}

/* A destructor may call markers after ours has run, and that is still the same thread. */
static __thread struct shm_thread *own_entry;
static __thread const struct shm_process *own_process;

static int add_thread(struct shm_thread **thread)
{
	if (own_entry && own_process == entry) {
		*thread = own_entry;
		shm_mutex_lock(&own_entry->alive);
		return 0;
	}
	if (shm->thread_count >= SHM_MAX_THREADS)
		return process_refuse(REFUSED_THREADS, -ENOSPC);
	if (!entry) {
		entry = shm_alloc(shm, sizeof(*entry));
		if (entry)
			shm_push(shm, shm->processes, entry, next);
	}
	*thread = entry ? shm_alloc(shm, sizeof(**thread)) : NULL;
	if (!*thread)
		return process_refuse(REFUSED_MEMORY, -ENOMEM);
	shm->thread_count++;
	shm_mutex_init(&(*thread)->alive);
	/* It cannot fail, and unlike waiting for the lock it implies no order among locks. */
	(void)pthread_mutex_trylock(&(*thread)->alive);
	shm_push(shm, entry->threads, *thread, next);
	own_entry = *thread;
	own_process = entry;
	return 0;
}

int process_add_thread(struct shm_thread **thread)
{
	const struct shm_process *before;
	int err;

	pthread_mutex_lock(&lock);
	before = entry;
	shm_mutex_lock(&shm->lock);
	err = add_thread(thread);
	pthread_mutex_unlock(&shm->lock);
	if (entry != before)
		ask_to_be_watched(entry);
	pthread_mutex_unlock(&lock);
	return err;
}

struct domain_access process_access(uint32_t group)
{
	return (struct domain_access){
		.shm = shm,
		.counters = shm_shared(shm, shm_group(shm, group), 0),
		.fds = counter_fds[group],
		.ranks = &ranks,
	};
}

static void fetch_counter(uint32_t group, uint32_t index)
{
	const struct channel_request request = {
		.kind = REQUEST_COUNTER,
		.group = group,
		.shared = index,
	};
	const enum shm_backend backend = shm_shared(shm, shm_group(shm, group), index)->backend;
	int *fd = &counter_fds[group][index];
	const int known = load_relaxed(*fd);

	if (backend != SHM_BACKEND_PERF && backend != SHM_BACKEND_POWERCAP)
		return;
	if (known >= 0 && descriptor_is_ours(known))
		return;
	/* The old number stays reserved, since another thread may be about to check it. */
	pthread_mutex_lock(&lock);
	if (*fd == known) {
		descriptor_expect();
		store_release(*fd, descriptor_keep(process_ask(request)));
	}
	pthread_mutex_unlock(&lock);
}

void process_fetch_counters(uint32_t group, const struct cpu_domains *around)
{
	for (uint32_t i = 0; i < around->count; i++) {
		const struct shm_domain *domain = shm_domain(shm, shm_group(shm, group),
							     around->domains[i]);

		for (uint32_t j = 0; j < domain->shared_count; j++)
			fetch_counter(group, domain->first_shared + j);
	}
}

void process_before_fork(void)
{
	pthread_mutex_lock(&lock);
	descriptors_before_fork();
}

void process_in_parent(void)
{
	descriptors_in_parent();
	pthread_mutex_unlock(&lock);
}

void process_in_child(void)
{
	descriptors_in_child();
	entry = NULL;
	if (shm)
		forget_counters(shm);
	pthread_mutex_init(&lock, NULL);
}

int process_refuse(enum shm_refusal kind, int error)
{
	add_atomic(shm->refusals[kind], 1);
	return error;
}
