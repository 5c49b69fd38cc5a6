/* SPDX-License-Identifier: MIT */
/* Access to plain integers that other threads or processes use at the same time. */
#ifndef PMCTL_SHM_ATOMIC_H
#define PMCTL_SHM_ATOMIC_H

#define load_relaxed(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)
#define load_acquire(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)
#define store_relaxed(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELAXED)
#define store_release(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELEASE)
#define add_atomic(field, value) __atomic_fetch_add(&(field), value, __ATOMIC_RELAXED)
#define or_atomic(field, value) __atomic_fetch_or(&(field), value, __ATOMIC_RELAXED)

#endif
