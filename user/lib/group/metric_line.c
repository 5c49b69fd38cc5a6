// SPDX-License-Identifier: MIT
/*
 * For LIKWID the formula is a line's last word. Here it may hold blanks, and names hold
 * anything ("L1D<-L2 load - ratio (FP+SVE512) %"). So the formula starts as the last word
 * and grows to the left for as long as an operator or a parenthesis ties it there.
 */
#include "lib/group/metric_line.h"

#include <stdlib.h>
#include <string.h>

#define OPERATORS "+-*/^"

struct line_word {
	const char *start;
	const char *end;
};

/* What a word would be as a piece of a formula. */
struct formula_piece {
	bool valid; /* it holds nothing that a formula could not */
	bool has_event; /* spelled exactly as its label */
	bool has_value;
	bool has_operator;
};

/* Empty, at floor, if there is none. */
static struct line_word word_before(const char *floor, const char *position)
{
	struct line_word word = { position, position };

	while (word.end > floor && word.end[-1] == ' ')
		word.end--;
	word.start = word.end;
	while (word.start > floor && word.start[-1] != ' ')
		word.start--;
	return word;
}

static struct formula_piece read_piece(struct line_word word, const struct labels *labels)
{
	struct formula_piece piece = { .valid = true };
	struct token token;

	for (const char *next = word.start; next < word.end; next = token.start + token.length) {
		token = token_read(next, labels);
		if (token.kind == TOKEN_UNKNOWN_NAME || token.kind == TOKEN_STRAY)
			piece.valid = false;
		else if (token.kind == TOKEN_SYMBOL)
			piece.has_operator |= !strchr("(),", token.start[0]);
		else if (token.kind != TOKEN_FUNCTION)
			piece.has_value = true;
		if (token.kind == TOKEN_EVENT)
			piece.has_event |= !strncmp(token.start, labels->names[token.index],
						    token.length);
	}
	return piece;
}

static bool ends_in(struct line_word word, const char *characters)
{
	return word.end > word.start && strchr(characters, word.end[-1]);
}

/* Word processors put these in place of operators. */
static bool is_typeset_operator(struct line_word word)
{
	static const char *const signs[] = { "×", "÷", "·", "–", "—" };

	for (size_t i = 0; i < sizeof(signs) / sizeof(signs[0]); i++) {
		if (word_is(word.start, (size_t)(word.end - word.start), signs[i]))
			return true;
	}
	return false;
}

/* "Bandwidth avg (A/time)" has avg in its name: nobody takes the average of one value. */
static bool ends_in_call(const char *floor, struct line_word word, const char *arguments)
{
	const char *name = word.end;
	const struct formula_function *function;

	while (name > word.start && is_name_character(name[-1]))
		name--;
	function = function_find(name, (size_t)(word.end - name));
	if (!function)
		return false;
	return !function->of_many || name > word.start || strchr(arguments, ',') ||
	       ends_in(word_before(floor, name), OPERATORS);
}

/* Names often end in '%', so it is an operator only after an event. */
static bool ends_in_remainder(const char *floor, struct line_word word, const struct labels *labels)
{
	struct line_word operand;
	struct formula_piece piece;

	if (!ends_in(word, "%"))
		return false;
	operand = word_before(floor, word.end - 1);
	piece = read_piece(operand, labels);
	return piece.valid && (piece.has_event || (piece.has_value && ends_in(operand, ")")));
}

static bool is_tied(const char *floor, struct line_word left, const char *formula,
		    const struct labels *labels)
{
	if (ends_in(left, OPERATORS) || is_typeset_operator(left) ||
	    is_typeset_operator((struct line_word){ formula, strchrnul(formula, ' ') }))
		return true;
	if ((formula[0] == '+' || formula[0] == '-') && formula[1] != ' ') {
		const struct formula_piece piece = read_piece(left, labels);

		return piece.valid && (piece.has_value || ends_in(left, ")"));
	}
	if (formula[0] && strchr(OPERATORS "%,)", formula[0]))
		return true;
	if (formula[0] == '(' && ends_in_call(floor, left, formula))
		return true;
	return ends_in_remainder(floor, left, labels);
}

/* Closing parentheses less opening ones. */
static int excess_of(struct line_word word)
{
	int excess = 0;

	for (const char *c = word.start; c < word.end; c++)
		excess += (*c == ')') - (*c == '(');
	return excess;
}

static const char *grow_left(const char *floor, const char *end, const struct labels *labels)
{
	struct line_word word = word_before(floor, end);
	const char *start = word.start;
	int excess = excess_of(word);
	/* A ')' that nothing opens must not swallow the name. */
	const bool balances = excess_of((struct line_word){ floor, end }) <= 0;

	for (;;) {
		word = word_before(floor, start);
		if (word.start == word.end ||
		    !((excess > 0 && balances) || is_tied(floor, word, start, labels)))
			return start;
		start = word.start;
		excess += excess_of(word);
	}
}

/* As in "Ratio of PMC0 to PMC1 PMC0/PMC1". */
static bool formula_repeats(const char *formula, struct line_word word)
{
	while (word.start < word.end && !is_name_character(word.start[0]))
		word.start++;
	while (word.start < word.end && !is_name_character(word.end[-1]))
		word.end--;
	return memmem(formula, strlen(formula), word.start, (size_t)(word.end - word.start));
}

/* "Sum PMC0 PMC1" and "Rate [1/s] 2 PMC0" lack an operator; they do not have odd names. */
static const char *claim_operands(const char *floor, bool after_unit, const char *formula,
				  const struct labels *labels)
{
	const char *start = formula;

	for (struct line_word word = word_before(floor, formula); word.start > floor;
	     word = word_before(floor, word.start)) {
		const struct formula_piece piece = read_piece(word, labels);

		if (piece.valid && after_unit && (piece.has_value || piece.has_operator))
			start = word.start;
		if (piece.valid && piece.has_event &&
		    (piece.has_operator || !formula_repeats(formula, word)))
			start = word.start;
	}
	return start;
}

const char *metric_line_formula(const char *line, const struct labels *labels)
{
	const char *bracket = strrchr(line, ']');
	const char *floor = bracket ? bracket + 1 : line;
	const char *start = grow_left(floor, line + strlen(line), labels);

	return claim_operands(floor, bracket, start, labels);
}

bool metric_line_is_ambiguous(const char *line, const char *formula, const struct labels *labels)
{
	const struct line_word first = { formula, strchrnul(formula, ' ') };
	const struct formula_piece piece = read_piece(first, labels);
	const char *second = first.end + strspn(first.end, " ");

	if (word_before(line, formula).end[-1] == ']' || excess_of(first))
		return false;
	return piece.has_value && !piece.has_event && !piece.has_operator &&
	       (second[0] == '+' || second[0] == '-') && second[1] && second[1] != ' ';
}

void metric_line_drop_comment(char *line, const struct labels *labels)
{
	for (char *mark = line + 1; line[0] && mark[0]; mark++) {
		struct line_word before;
		bool stands_alone;

		if (mark[0] != '#' && strncmp(mark - 1, " //", 3) != 0)
			continue;
		before = word_before(line, mark);
		stands_alone = mark[-1] == ' ' && (mark[0] == '/' || mark[1] == ' ' || !mark[1]);
		if (before.start > line &&
		    (stands_alone || read_piece(before, labels).has_event ||
		     (!ends_in(before, DIGITS) && read_piece(before, labels).has_value) ||
		     ends_in(word_before(line, before.start), "]" OPERATORS))) {
			line[before.end - line] = '\0';
			return;
		}
		/* One try a word, or a line of marks would take quadratic time. */
		mark = strchrnul(mark, ' ') - 1;
	}
}

static void squeeze_blanks(char *text)
{
	char *out = text;

	for (const char *c = text; *c; c++) {
		if (*c != ' ' || (out > text && c[1] != ' ' && c[1]))
			*out++ = *c;
	}
	*out = '\0';
}

char *metric_name_take_unit(char *name)
{
	char *open = strrchr(name, '[');
	const char *close = open && open > name ? strchr(open, ']') : NULL;
	char *unit = close ? strndup(open + 1, (size_t)(close - open - 1)) : strdup("");

	if (close)
		memset(open, ' ', (size_t)(close - open + 1));
	squeeze_blanks(name);
	if (unit)
		squeeze_blanks(unit);
	return unit;
}
