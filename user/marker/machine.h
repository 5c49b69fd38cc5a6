/* SPDX-License-Identifier: MIT */
/* The instructions that a marker's fast path is made of. */
#ifndef PMCTL_MARKER_MACHINE_H
#define PMCTL_MARKER_MACHINE_H

#include <errno.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shm/ticks.h"

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define noinline __attribute__((__noinline__))

/* Returns a negative errno. Unlike libc's calls, it neither sets errno nor cancels the thread. */
static __always_inline long system_call(long number, long fd, uintptr_t first, uintptr_t second)
{
#if defined(__aarch64__)
	register long x8 __asm__("x8") = number;
	register long x0 __asm__("x0") = fd;
	register uintptr_t x1 __asm__("x1") = first;
	register uintptr_t x2 __asm__("x2") = second;

	__asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2) : "memory");
	return x0;
#elif defined(__x86_64__)
	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(fd), "S"(first), "d"(second)
			 : "rcx", "r11", "memory");
	return number;
#else
	const int saved = errno;
	long result = syscall(number, fd, first, second);

	if (result < 0)
		result = -errno;
	errno = saved;
	return result;
#endif
}

static inline uint64_t cpu_time_ns(clockid_t clock)
{
	struct timespec time = { 0 };

	clock_gettime(clock, &time);
	return (uint64_t)time.tv_sec * NSEC_PER_SEC + (uint64_t)time.tv_nsec;
}

/* NULL on a machine that this file does not know. */
static inline char *thread_pointer(void)
{
	char *pointer = NULL;

#if defined(__aarch64__)
	__asm__("mrs %0, tpidr_el0" : "=r"(pointer));
#elif defined(__x86_64__)
	__asm__("mov %%fs:0, %0" : "=r"(pointer));
#endif
	return pointer;
}

#if defined(__aarch64__) || defined(__x86_64__)
#define HAS_USER_READS true
#else
#define HAS_USER_READS false
#endif

/* Whether perf's user page gives a counter's times from ticks_now(). */
#ifdef __aarch64__
#define HAS_USER_TIMES true
#else
#define HAS_USER_TIMES false
#endif

#ifdef __ARM_FEATURE_BTI_DEFAULT
/* With branch protection, each entry of the table below begins with a landing pad. */
#define TABLE_ENTRY(name) "hint 36; mrs %0, " name "; b 2f; nop\n"
#define TABLE_SHIFT "4"
#else
#define TABLE_ENTRY(name) "mrs %0, " name "; b 2f\n"
#define TABLE_SHIFT "3"
#endif

/* index is that of perf's user page: the hardware counter's number plus one. */
static __always_inline uint64_t hardware_counter(uint32_t index)
{
	uint64_t value = 0;

#if defined(__aarch64__)
	/* The register is part of the instruction, so jump into a table. The cycles are 32. */
	/* clang-format off */
	__asm__ volatile("adr %0, 1f\n"
			 "add %0, %0, %1, lsl " TABLE_SHIFT "\n"
			 "br %0\n"
			 "1:\n"
			 TABLE_ENTRY("pmccntr_el0")
			 ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,"
			 "16,17,18,19,20,21,22,23,24,25,26,27,28,29,30\n"
			 TABLE_ENTRY("pmevcntr\\n\\()_el0")
			 ".endr\n"
			 "2:"
			 : "=&r"(value) : "r"((uint64_t)index % 32) : "memory");
	/* clang-format on */
#elif defined(__x86_64__)
	uint32_t low, high;

	__asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(index - 1) : "memory");
	value = (uint64_t)high << 32 | low;
#else
	(void)index;
#endif
	return value;
}

/*
 * Reads one of the calling thread's counters without a system call. Fails if the counter is not
 * on the hardware. unused_bits is 64 less its width.
 */
static __always_inline bool read_in_user_mode(const struct perf_event_mmap_page *page,
					      uint64_t unused_bits, uint64_t *value)
{
	uint32_t sequence;

	do {
		uint32_t index;
		int64_t count;

		sequence = page->lock;
		__atomic_signal_fence(__ATOMIC_SEQ_CST);
		index = page->index;
		if (unlikely(!index))
			return false;
		count = (int64_t)(hardware_counter(index) << unused_bits) >> unused_bits;
		*value = (uint64_t)page->offset + (uint64_t)count;
		__atomic_signal_fence(__ATOMIC_SEQ_CST);
	} while (unlikely(page->lock != sequence));
	return true;
}

/* The times of a counter that is on the hardware. The page has them as of its last update. */
static __always_inline void times_in_user_mode(const struct perf_event_mmap_page *page,
					       uint64_t *enabled, uint64_t *running)
{
	uint32_t sequence;

	do {
		uint64_t ticks, high, low, since_update;

		sequence = page->lock;
		__atomic_signal_fence(__ATOMIC_SEQ_CST);
		ticks = ticks_now();
		high = ticks >> page->time_shift;
		low = ticks - (high << page->time_shift);
		since_update = page->time_offset + high * page->time_mult +
			       (low * page->time_mult >> page->time_shift);
		*enabled = page->time_enabled + since_update;
		*running = page->time_running + since_update;
		__atomic_signal_fence(__ATOMIC_SEQ_CST);
	} while (unlikely(page->lock != sequence));
}

#endif
