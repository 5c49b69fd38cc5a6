/* SPDX-License-Identifier: MIT */
/* Access to plain integers that other threads or processes use at the same time. */
#ifndef PMCTL_SHM_ATOMIC_H
#define PMCTL_SHM_ATOMIC_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/cdefs.h>

#define load_relaxed(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)
#define load_acquire(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)
#define store_relaxed(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELAXED)
#define store_release(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELEASE)
#define add_atomic(field, value) __atomic_fetch_add(&(field), value, __ATOMIC_RELAXED)
#define or_atomic(field, value) __atomic_fetch_or(&(field), value, __ATOMIC_RELAXED)

/* Whether an Arm CPU has atomic instructions, which are far better under contention. */
extern bool atomic_has_lse __attribute__((visibility("hidden")));

/* For a function that is called only then, and has many atomics. Each would otherwise be a call. */
#if defined(__aarch64__) && !defined(__clang__)
#define WITH_LSE __attribute__((target("+lse")))
#else
#define WITH_LSE
#endif

#if defined(__aarch64__) && !defined(__SANITIZE_THREAD__)
/*
 * add_atomic() for a marker's fast path. The compiler would choose between the two forms in a
 * function of its own, and that call makes the whole marker save registers. w is "w" for 32 bits
 * and "x" for 64.
 */
#define add_inline(field, value, w)                                                        \
	({                                                                                 \
		__typeof__(field) before_, after_, step_ = (value);                        \
		uint32_t failed_;                                                          \
		if (__builtin_expect(atomic_has_lse, true))                                \
			__asm__ volatile(".arch_extension lse\nldadd %" w "2, %" w "0, %1" \
					 : "=r"(before_), "+Q"(field)                      \
					 : "r"(step_));                                    \
		else                                                                       \
			__asm__ volatile("1: ldxr %" w "0, %3\n"                           \
					 "add %" w "1, %" w "0, %" w "4\n"                 \
					 "stxr %w2, %" w "1, %3\n"                         \
					 "cbnz %w2, 1b"                                    \
					 : "=&r"(before_), "=&r"(after_), "=&r"(failed_),  \
					   "+Q"(field)                                     \
					 : "r"(step_));                                    \
		before_;                                                                   \
	})
#else
#define add_inline(field, value, w) add_atomic(field, value)
#endif

#endif
