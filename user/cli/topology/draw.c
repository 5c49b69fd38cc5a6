// SPDX-License-Identifier: MIT
/*
 * Each package is a box. In it, two abreast, stand the boxes of cores that share a CMG,
 * or a die, an L3 cache and a node. A column is a core, and its threads lie below each other.
 */
#include <stdlib.h>
#include <string.h>

#include "cli/text.h"
#include "cli/topology/topology.h"

#define MARGIN 2 /* a box's edge and a space */
#define GAP 2

struct pen {
	const char *across, *down;
	const char *top_left, *top_right, *bottom_left, *bottom_right;
};

struct drawing {
	const struct pen *pen;
	int digits; /* of the highest CPU */
	bool any_assistant, any_forbidden;
	bool several_dies; /* in a package */
	struct ids packages, dies, l3s;
	uint32_t count;
	const struct pmctl_cpu *cpus[IDS_MAX]; /* the online ones, by box and core */
};

struct core_box {
	const struct pmctl_cpu *const *cpus;
	uint32_t count;
	int width;
	int threads, columns, rows;
};

static const struct pen *choose_pen(void)
{
	static const struct pen ascii = { "-", "|", "+", "+", "+", "+" };
	static const struct pen unicode = { "─", "│", "┌", "┐", "└", "┘" };
	static const char *const variables[] = { "LC_ALL", "LC_CTYPE", "LANG" };

	for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
		const char *locale = getenv(variables[i]);

		if (locale && *locale)
			return strcasestr(locale, ".utf") ? &unicode : &ascii;
	}
	return &ascii;
}

static int compare_by(const struct pmctl_cpu *a, const struct pmctl_cpu *b, enum cpu_field field)
{
	return (field_value(a, field) > field_value(b, field)) -
	       (field_value(a, field) < field_value(b, field));
}

/* A CMG stays whole, although its assistant core has a node of its own. */
static int compare_boxes(const struct pmctl_cpu *a, const struct pmctl_cpu *b)
{
	static const enum cpu_field fields[] = { FIELD_PACKAGE, FIELD_DIE, FIELD_L3, FIELD_CMG };
	int order = 0;

	for (size_t i = 0; !order && i < ARRAY_SIZE(fields); i++)
		order = compare_by(a, b, fields[i]);
	return order || a->cmg >= 0 ? order : compare_by(a, b, FIELD_NODE);
}

static int compare_cpus(const void *left, const void *right)
{
	static const enum cpu_field fields[] = { FIELD_ASSISTANT, FIELD_CORE, FIELD_CPU };
	const struct pmctl_cpu *a = *(const struct pmctl_cpu *const *)left;
	const struct pmctl_cpu *b = *(const struct pmctl_cpu *const *)right;
	int order = compare_boxes(a, b);

	for (size_t i = 0; !order && i < ARRAY_SIZE(fields); i++)
		order = compare_by(a, b, fields[i]);
	return order;
}

static int divide_up(int dividend, int divisor)
{
	return (dividend + divisor - 1) / divisor;
}

static int mark_width(const struct drawing *drawing)
{
	return drawing->any_assistant + drawing->any_forbidden;
}

static bool starts_core(const struct core_box *box, uint32_t i)
{
	return !i || box->cpus[i]->core < 0 || box->cpus[i]->core != box->cpus[i - 1]->core;
}

/* The box that starts with that CPU, its cores spread evenly over as few rows as will do. */
static struct core_box lay_out(const struct drawing *drawing, uint32_t start, int width)
{
	const int cell = drawing->digits + mark_width(drawing) + 1;
	struct core_box box = { .cpus = &drawing->cpus[start], .width = width, .threads = 1 };
	int cores = 0, compute_cores = 0, threads = 0;

	do {
		threads = starts_core(&box, box.count) ? 1 : threads + 1;
		cores += threads == 1;
		compute_cores += threads == 1 && !box.cpus[box.count]->assistant;
		if (threads > box.threads)
			box.threads = threads;
		box.count++;
	} while (start + box.count < drawing->count &&
		 compare_boxes(box.cpus[0], box.cpus[box.count]) == 0);
	/* An assistant core does not change the shape of its CMG. */
	if (!compute_cores)
		compute_cores = cores;
	box.columns = divide_up(compute_cores,
				divide_up(compute_cores, (width - 2 * MARGIN + 1) / cell));
	box.rows = divide_up(cores, box.columns);
	return box;
}

/* With several threads to a core, an empty line parts the rows. */
static int lines_per_row(const struct core_box *box)
{
	return box->threads > 1 ? box->threads + 1 : 1;
}

static int height_of(const struct core_box *box)
{
	return box->rows * lines_per_row(box) - (box->threads > 1);
}

static void draw_edge(const struct pen *pen, const char *title, int width)
{
	int used = 2;

	fputs(title ? pen->top_left : pen->bottom_left, stdout);
	if (title && *title) {
		fputs(pen->across, stdout);
		used += 1 + printf(" %.*s ", width - 5, title);
	}
	for (; used < width; used++)
		fputs(pen->across, stdout);
	fputs(title ? pen->top_right : pen->bottom_right, stdout);
}

/* Names the box as results do, and as CPU expressions do where that differs. */
static void draw_title(const struct drawing *drawing, const struct core_box *box)
{
	const struct pmctl_cpu *cpu = box->cpus[0];
	char title[2 * TEXT_COLUMNS] = "";
	struct ids ids = { 0 };
	char *nodes;
	int used = 0;

	if (cpu->cmg >= 0)
		used += sprintf(title, "CMG %d (S%d), ", cpu->cmg, cpu->cmg);
	if (cpu->die >= 0 && drawing->several_dies)
		used += sprintf(title + used, "Die %zu, ", ids_rank(&drawing->dies, cpu->die));
	if (cpu->l3 >= 0)
		used += sprintf(title + used, "L3 %d (C%zu), ", cpu->l3,
				ids_rank(&drawing->l3s, cpu->l3));
	for (uint32_t i = 0; i < box->count; i++)
		ids_add(&ids, box->cpus[i]->node);
	nodes = ids_format(&ids);
	snprintf(title + used, sizeof(title) - (size_t)used, "%s%s %s", used ? "node" : "Node",
		 ids.count > 1 ? "s" : "", ids.count ? nodes : "unknown");
	draw_edge(drawing->pen, title, box->width);
	free(nodes);
}

static void draw_cpus(const struct drawing *drawing, const struct core_box *box, int line)
{
	const int cell = drawing->digits + mark_width(drawing) + 1;
	const int row = line / lines_per_row(box);
	int core = -1, thread = 0, used = 0;

	printf("%s ", drawing->pen->down);
	for (uint32_t i = 0; i < box->count; i++) {
		const struct pmctl_cpu *cpu = box->cpus[i];

		thread = starts_core(box, i) ? 0 : thread + 1;
		core += thread == 0;
		if (core / box->columns != row || thread != line % lines_per_row(box))
			continue;
		used += printf("%*d%s%s", core % box->columns * cell + drawing->digits - used,
			       cpu->id, cpu->assistant ? "a" : "", cpu->allowed ? "" : "*");
	}
	printf("%*s %s", box->width - 2 * MARGIN - used, "", drawing->pen->down);
}

static void draw_abreast(const struct drawing *drawing, const struct core_box *boxes, int count)
{
	int height = 0;

	for (int i = 0; i < count; i++)
		if (height_of(&boxes[i]) > height)
			height = height_of(&boxes[i]);
	for (int line = -1; line <= height; line++) {
		int room = TEXT_COLUMNS - 2 * MARGIN;

		printf("%s ", drawing->pen->down);
		for (int i = 0; i < count; i++) {
			room -= printf("%*s", i ? GAP : 0, "") + boxes[i].width;
			if (line < 0)
				draw_title(drawing, &boxes[i]);
			else if (line < height)
				draw_cpus(drawing, &boxes[i], line);
			else
				draw_edge(drawing->pen, NULL, boxes[i].width);
		}
		printf("%*s %s\n", room, "", drawing->pen->down);
	}
}

static bool in_package(const struct drawing *drawing, uint32_t index, int32_t package)
{
	return index < drawing->count && drawing->cpus[index]->package == package;
}

/* Draws the package that starts with that CPU, and returns where the next one starts. */
static uint32_t draw_package(const struct drawing *drawing, uint32_t next)
{
	const struct pmctl_cpu *first = drawing->cpus[next];
	char title[TEXT_COLUMNS] = "Package unknown";
	int width = TEXT_COLUMNS - 2 * MARGIN;

	if (first->cmg >= 0)
		snprintf(title, sizeof(title), "Package %d", first->package);
	else if (first->package >= 0)
		snprintf(title, sizeof(title), "Package %d (S%zu)", first->package,
			 ids_rank(&drawing->packages, first->package));
	if (in_package(drawing, next + lay_out(drawing, next, width).count, first->package))
		width = (width - GAP) / 2;

	draw_edge(drawing->pen, title, TEXT_COLUMNS);
	putchar('\n');
	while (in_package(drawing, next, first->package)) {
		struct core_box boxes[2];
		int count = 0;

		for (; count < 2 && in_package(drawing, next, first->package); count++) {
			boxes[count] = lay_out(drawing, next, width);
			next += boxes[count].count;
		}
		draw_abreast(drawing, boxes, count);
	}
	draw_edge(drawing->pen, NULL, TEXT_COLUMNS);
	putchar('\n');
	return next;
}

void topology_draw(const struct pmctl_topology *topology)
{
	struct drawing drawing = { .pen = choose_pen() };

	for (uint32_t i = 0; i < topology->cpu_count && i < IDS_MAX; i++) {
		const struct pmctl_cpu *cpu = topology->cpus[i];

		if (!cpu->online)
			continue;
		drawing.cpus[drawing.count++] = cpu;
		drawing.digits = snprintf(NULL, 0, "%d", cpu->id);
		drawing.any_assistant |= cpu->assistant;
		drawing.any_forbidden |= !cpu->allowed;
		ids_add(&drawing.packages, cpu->package);
		ids_add(&drawing.dies, cpu->die);
		ids_add(&drawing.l3s, cpu->l3);
	}
	drawing.several_dies = drawing.dies.count > drawing.packages.count;
	qsort(drawing.cpus, drawing.count, sizeof(struct pmctl_cpu *), compare_cpus);
	for (uint32_t next = 0; next < drawing.count;)
		next = draw_package(&drawing, next);
	if (drawing.any_assistant)
		puts("a: an assistant core, kept for the operating system");
	if (drawing.any_forbidden)
		puts("*: outside this job's cpuset");
}
