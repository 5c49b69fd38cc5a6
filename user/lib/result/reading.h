/* SPDX-License-Identifier: MIT */
/*
 * How counts become readings, and how a status is earned, for whole runs, regions and merges.
 *
 * Nobody sets "ok". The code that can check a kind of evidence attests it, and evidence_judge()
 * alone turns what was attested into a status. What nobody attested counts as refuted, with the
 * note "unproven", so a case that nobody foresaw is not ok.
 */
#ifndef PMCTL_LIB_RESULT_READING_H
#define PMCTL_LIB_RESULT_READING_H

#include "lib/result/result.h"

/* Each with the status that a value has without it. */
enum evidence_kind {
	/* partial. The count never stepped back, and had no gap and no unseen wrap. */
	EVIDENCE_THROUGHOUT,
	/*
	 * partial. The program's work lay in the measured domains, no marker call was refused,
	 * and every span and marked process had ended.
	 */
	EVIDENCE_ALL_WORK,
	/* partial. The counter that was read was this thread's or this set's, and was enabled. */
	EVIDENCE_OURS,
	/* estimated. The counts belong to just this domain, span and rank: none was apportioned. */
	EVIDENCE_EXACT,
	/* scaled. It had a hardware counter all the time. reading_judge() attests this. */
	EVIDENCE_FULL_TIME,
	/* not-counted. An energy counter moved. result_add_section() attests this. */
	EVIDENCE_ALIVE,
	/* estimated. The time is that which the counts took. */
	EVIDENCE_RIGHT_TIME,
	/* partial. A merge has every rank of one job. */
	EVIDENCE_WHOLE_JOB,
	EVIDENCE_COUNT,
};

#define EVIDENCE(kind) (1U << EVIDENCE_##kind)

/* What each must have in order to be ok. A section's is about its time and calls. */
#define READING_NEEDS                                                                   \
	(EVIDENCE(THROUGHOUT) | EVIDENCE(ALL_WORK) | EVIDENCE(OURS) | EVIDENCE(EXACT) | \
	 EVIDENCE(FULL_TIME) | EVIDENCE(ALIVE))
#define SECTION_NEEDS (EVIDENCE(ALL_WORK) | EVIDENCE(RIGHT_TIME))

/*
 * These record that a kind was examined. objections are the notes that say what was found wrong,
 * and 0 if nothing was. Calls add up, so one objection stands against any number of approvals.
 */
void evidence_attest(struct evidence *evidence, enum evidence_kind kind, note_set objections);
void reading_attest(struct reading *reading, enum evidence_kind kind, note_set objections);
void section_attest(struct section *section, enum evidence_kind kind, note_set objections);
void section_attest_readings(struct section *section, enum evidence_kind kind, note_set objections);

/* The status that the evidence bears out. Adds "unproven" if a needed kind was not examined. */
enum pmctl_status evidence_judge(struct evidence evidence, uint32_t needs, note_set *notes);

/* A reading that belongs where the counter does, with nothing counted or attested yet. */
struct reading reading_for(const struct counter *counter);

/* For a counter that was refused or never read: adds notes, and makes the status that bad. */
void reading_degrade(struct reading *reading, enum pmctl_status status, note_set notes);

/*
 * Examines the reading's times. Lost time scales a counter that may rotate, and is a gap in one
 * that may not. A counter that never ran has no value.
 */
void reading_judge(struct reading *reading, bool may_rotate);

/* The same for one thread's view of a CMG, which should have lasted wall_ns. */
void reading_judge_view(struct reading *reading, uint64_t wall_ns);

/* Whether its count is to be multiplied by enabled / running. */
bool reading_is_scaled(const struct reading *reading);

/*
 * Adds another box of the same domain, scaling each by its own times first. The sum has only the
 * evidence that both have.
 */
void reading_add_box(struct reading *sum, const struct reading *box);

/* For a section that ends before its measurement did. */
void section_cut_short(struct section *section, note_set why);

/* Gives a section and its readings their final statuses. group is the section's. */
struct stored_group;
void section_settle(struct section *section, const struct stored_group *group);

#endif
