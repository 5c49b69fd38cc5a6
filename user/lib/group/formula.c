// SPDX-License-Identifier: MIT
/*
 * Compiles a formula to steps for a stack machine, by recursive descent:
 *
 *	sum     = product { ("+" | "-") product }
 *	product = factor { ("*" | "/" | "%") factor }
 *	factor  = ("+" | "-") factor | operand [ "^" factor ]
 *	operand = number | event | constant | function "(" sum { "," sum } ")" | "(" sum ")"
 */
#include "lib/group/formula.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/suggest.h"
#include "lib/group/token.h"

#define STACK_MAX 1024
#define QUOTE_MAX 48

enum formula_operation {
	PUSH_NUMBER,
	PUSH_EVENT,
	PUSH_OPTIONAL_EVENT,
	PUSH_CONSTANT,
	NEGATE,
	APPLY_OPERATOR,
	APPLY_FUNCTION,
};

struct formula_step {
	enum formula_operation operation;
	uint32_t index; /* of the event, constant or function; or the operator's character */
	uint32_t arguments; /* values that it takes off the stack, to put one back */
	double number;
};

struct formula {
	uint32_t step_count;
	struct formula_step steps[];
};

struct compiler {
	const char *text;
	struct labels labels;
	struct token token; /* the next one */
	uint32_t nesting;
	uint32_t height; /* of the stack, after the steps so far */
	struct formula *formula;
	struct formula_error *error;
};

/* ---- Tokens ---- */

const char *const formula_constants[CONSTANT_COUNT] = {
	[CONSTANT_TIME] = "time",
	[CONSTANT_INVERSE_CLOCK] = "inverseClock",
	[CONSTANT_NUMA_DOMAINS] = "num_numadomains",
	[CONSTANT_SOCKETS] = "num_sockets",
	[CONSTANT_SVE_BITS] = "sve_bits",
};

static int compare_values(const void *a, const void *b)
{
	const double left = *(const double *)a;
	const double right = *(const double *)b;

	return (left > right) - (left < right);
}

static double minimum(double *values, uint32_t count)
{
	qsort(values, count, sizeof(*values), compare_values);
	return values[0];
}

static double maximum(double *values, uint32_t count)
{
	qsort(values, count, sizeof(*values), compare_values);
	return values[count - 1];
}

static double median(double *values, uint32_t count)
{
	qsort(values, count, sizeof(*values), compare_values);
	return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static double sum(double *values, uint32_t count)
{
	double total = 0;

	for (uint32_t i = 0; i < count; i++)
		total += values[i];
	return total;
}

static double mean(double *values, uint32_t count)
{
	return sum(values, count) / count;
}

static double variance(double *values, uint32_t count)
{
	const double centre = mean(values, count);

	for (uint32_t i = 0; i < count; i++)
		values[i] = (values[i] - centre) * (values[i] - centre);
	return mean(values, count);
}

const struct formula_function formula_functions[] = {
	{ "abs", fabs, NULL },	   { "floor", floor, NULL },   { "ceil", ceil, NULL },
	{ "sqrt", sqrt, NULL },	   { "cbrt", cbrt, NULL },     { "log", log, NULL },
	{ "exp", exp, NULL },	   { "sin", sin, NULL },       { "cos", cos, NULL },
	{ "tan", tan, NULL },	   { "asin", asin, NULL },     { "acos", acos, NULL },
	{ "atan", atan, NULL },	   { "arcsin", asin, NULL },   { "arccos", acos, NULL },
	{ "arctan", atan, NULL },  { "min", NULL, minimum },   { "max", NULL, maximum },
	{ "sum", NULL, sum },	   { "avg", NULL, mean },      { "mean", NULL, mean },
	{ "var", NULL, variance }, { "median", NULL, median }, { "optional", NULL, NULL },
	{ NULL, NULL, NULL },
};

bool is_name_character(char c)
{
	return (lower_case(c) >= 'a' && lower_case(c) <= 'z') || (c >= '0' && c <= '9') || c == '_';
}

uint32_t character_count(const char *text, size_t bytes)
{
	uint32_t count = 0;

	for (size_t i = 0; i < bytes; i++)
		count += ((unsigned char)text[i] & 0xc0) != 0x80;
	return count;
}

const struct formula_function *function_find(const char *name, size_t length)
{
	for (const struct formula_function *function = formula_functions; function->name;
	     function++) {
		if (word_is(name, length, function->name))
			return function;
	}
	return NULL;
}

/* A counter's options are part of its name, as in CBOX0C0:STATE=0x3F. */
static bool continues_name(char c)
{
	return is_name_character(c) || c == ':' || c == '=';
}

/* The longest label wins, so a label may hold any character: page-faults/time. */
static bool read_exact_label(struct token *token, const struct labels *labels)
{
	for (uint32_t i = 0; i < labels->count; i++) {
		const char *label = labels->names[i];
		const size_t length = label[0] == token->start[0] ? strlen(label) : 0;

		if (length > token->length && strncmp(token->start, label, length) == 0 &&
		    !continues_name(token->start[length])) {
			token->length = length;
			token->index = i;
		}
	}
	return token->length > 0;
}

/* Accepts another letter case, or a label without its options, if only one label fits. */
static bool read_loose_label(struct token *token, const struct labels *labels)
{
	uint32_t matches = 0;

	for (uint32_t i = 0; i < labels->count; i++) {
		const char *label = labels->names[i];
		size_t same = 0;

		while (same < token->length &&
		       lower_case(label[same]) == lower_case(token->start[same]))
			same++;
		if (same == token->length && (!label[same] || label[same] == ':')) {
			token->index = i;
			matches++;
		}
	}
	return matches == 1;
}

static enum token_kind read_name(struct token *token, const struct labels *labels)
{
	const struct formula_function *function;
	const char *next;

	while (continues_name(token->start[token->length]))
		token->length++;
	for (token->index = 0; token->index < CONSTANT_COUNT; token->index++) {
		if (word_is(token->start, token->length, formula_constants[token->index]))
			return TOKEN_CONSTANT;
	}
	token->number = word_is(token->start, token->length, "true");
	if (token->number || word_is(token->start, token->length, "false"))
		return TOKEN_NUMBER;

	function = function_find(token->start, token->length);
	next = token->start + token->length;
	if (!(function && next[strspn(next, " \t")] == '(') && read_loose_label(token, labels))
		return TOKEN_EVENT;
	if (!function)
		return TOKEN_UNKNOWN_NAME;
	token->index = (uint32_t)(function - formula_functions);
	return TOKEN_FUNCTION;
}

static void read_number(struct token *token)
{
	char *end;

	token->number = parse_decimal(token->start, &end);
	token->length = (size_t)(end - token->start);
}

static bool starts_number(const char *text)
{
	const char first = text[text[0] == '.'];

	return first >= '0' && first <= '9';
}

struct token token_read(const char *text, const struct labels *labels)
{
	struct token token = { .kind = TOKEN_END, .start = text + strspn(text, " \t") };

	if (!token.start[0])
		return token;
	if (strchr("+-*/%^(),", token.start[0])) {
		token.kind = TOKEN_SYMBOL;
		token.length = 1;
	} else if (read_exact_label(&token, labels)) {
		token.kind = TOKEN_EVENT;
	} else if (starts_number(token.start)) {
		token.kind = TOKEN_NUMBER;
		read_number(&token);
	} else if (is_name_character(token.start[0])) {
		token.kind = read_name(&token, labels);
	} else {
		token.kind = TOKEN_STRAY;
		do
			token.length++;
		while (token.length < 4 &&
		       ((unsigned char)token.start[token.length] & 0xc0) == 0x80);
	}
	return token;
}

/* ---- Compiling and evaluating ---- */

static int compile_sum(struct compiler *compiler);

__attribute__((format(printf, 3, 4))) static int fail(struct compiler *compiler, const char *at,
						      const char *format, ...)
{
	va_list arguments;

	compiler->error->column = 1 +
				  character_count(compiler->text, (size_t)(at - compiler->text));
	va_start(arguments, format);
	vsnprintf(compiler->error->message, sizeof(compiler->error->message), format, arguments);
	va_end(arguments);
	return -EINVAL;
}

static int quoted_length(const struct token *token)
{
	return token->length < QUOTE_MAX ? (int)token->length : QUOTE_MAX;
}

static int fail_unknown_name(struct compiler *compiler)
{
	const struct token *token = &compiler->token;
	struct suggestion suggestion;

	suggestion_start(&suggestion, token->start, token->length);
	for (uint32_t i = 0; i < compiler->labels.count; i++)
		suggestion_offer(&suggestion, compiler->labels.names[i]);
	for (uint32_t i = 0; i < CONSTANT_COUNT; i++)
		suggestion_offer(&suggestion, formula_constants[i]);
	for (const struct formula_function *function = formula_functions; function->name;
	     function++)
		suggestion_offer(&suggestion, function->name);
	if (suggestion.best[0])
		return fail(compiler, token->start, "unknown name '%.*s'; did you mean '%s'?",
			    quoted_length(token), token->start, suggestion.best);
	return fail(compiler, token->start,
		    "unknown name '%.*s'; call an event by the first word of its line in EVENTSET",
		    quoted_length(token), token->start);
}

static int fail_expecting(struct compiler *compiler, const char *expected)
{
	const struct token *token = &compiler->token;

	if (token->kind == TOKEN_END)
		return fail(compiler, token->start, "expected %s at the end of the formula",
			    expected);
	return fail(compiler, token->start, "expected %s, not '%.*s'%s", expected,
		    quoted_length(token), token->start,
		    token->start[0] == ',' ? "; numbers are written like 1234.5" : "");
}

static void advance(struct compiler *compiler)
{
	compiler->token = token_read(compiler->token.start + compiler->token.length,
				     &compiler->labels);
}

/* Takes the next token if it is one of these symbols, and returns it; else 0. */
static uint32_t take(struct compiler *compiler, const char *symbols)
{
	const unsigned char symbol = (unsigned char)compiler->token.start[0];

	if (compiler->token.kind != TOKEN_SYMBOL || !strchr(symbols, symbol))
		return 0;
	advance(compiler);
	return symbol;
}

static int emit(struct compiler *compiler, enum formula_operation operation, uint32_t index,
		uint32_t arguments)
{
	compiler->formula->steps[compiler->formula->step_count++] =
		(struct formula_step){ operation, index, arguments, compiler->token.number };
	compiler->height = compiler->height - arguments + 1;
	if (compiler->height > STACK_MAX)
		return fail(compiler, compiler->token.start,
			    "more than %d arguments, which is the limit", STACK_MAX);
	return 0;
}

static int push_token(struct compiler *compiler, enum formula_operation operation)
{
	const int err = emit(compiler, operation, compiler->token.index, 0);

	advance(compiler);
	return err;
}

static int close_parenthesis(struct compiler *compiler)
{
	return take(compiler, ")") ? 0 : fail_expecting(compiler, "an operator or ')'");
}

static int compile_optional(struct compiler *compiler)
{
	int err;

	if (compiler->token.kind == TOKEN_UNKNOWN_NAME)
		return fail_unknown_name(compiler);
	if (compiler->token.kind != TOKEN_EVENT)
		return fail_expecting(compiler, "an event's label");
	err = push_token(compiler, PUSH_OPTIONAL_EVENT);
	if (!err && !take(compiler, ")"))
		return fail_expecting(compiler, "')'");
	return err;
}

/* NOLINTBEGIN(misc-no-recursion): compile_factor() bounds the depth. */
static int compile_call(struct compiler *compiler)
{
	const struct token name = compiler->token;
	const struct formula_function *function = &formula_functions[name.index];
	uint32_t arguments = 0;
	int err;

	advance(compiler);
	if (!take(compiler, "("))
		return fail_expecting(compiler, "'(' after a function");
	if (!function->of_one && !function->of_many)
		return compile_optional(compiler);
	do {
		err = compile_sum(compiler);
		arguments++;
	} while (!err && take(compiler, ","));
	if (!err)
		err = close_parenthesis(compiler);
	if (!err && function->of_one && arguments > 1)
		return fail(compiler, name.start, "%s() takes one argument", function->name);
	return err ? err : emit(compiler, APPLY_FUNCTION, name.index, arguments);
}

static int compile_operand(struct compiler *compiler)
{
	int err;

	switch (compiler->token.kind) {
	case TOKEN_NUMBER:
		if (!isfinite(compiler->token.number))
			return fail(compiler, compiler->token.start, "the number is too large");
		return push_token(compiler, PUSH_NUMBER);
	case TOKEN_EVENT:
		return push_token(compiler, PUSH_EVENT);
	case TOKEN_CONSTANT:
		return push_token(compiler, PUSH_CONSTANT);
	case TOKEN_FUNCTION:
		return compile_call(compiler);
	case TOKEN_UNKNOWN_NAME:
		return fail_unknown_name(compiler);
	default:
		if (!take(compiler, "("))
			return fail_expecting(compiler, "a number, a name or '('");
		err = compile_sum(compiler);
		return err ? err : close_parenthesis(compiler);
	}
}

static int compile_factor(struct compiler *compiler)
{
	uint32_t sign;
	int err;

	if (compiler->nesting > FORMULA_NESTING_MAX)
		return fail(compiler, compiler->token.start,
			    "nested more than %d deep, which is the limit", FORMULA_NESTING_MAX);
	compiler->nesting++;
	sign = take(compiler, "+-");
	err = sign ? compile_factor(compiler) : compile_operand(compiler);
	if (!err && sign == '-')
		err = emit(compiler, NEGATE, 0, 1);
	if (!err && take(compiler, "^")) {
		err = compile_factor(compiler);
		if (!err)
			err = emit(compiler, APPLY_OPERATOR, '^', 2);
	}
	compiler->nesting--;
	return err;
}

/* Parts with operators of one rank between them, from left to right. */
static int compile_chain(struct compiler *compiler, const char *operators,
			 int (*compile_part)(struct compiler *compiler))
{
	int err = compile_part(compiler);

	while (!err) {
		const uint32_t symbol = take(compiler, operators);

		if (!symbol)
			break;
		err = compile_part(compiler);
		if (!err)
			err = emit(compiler, APPLY_OPERATOR, symbol, 2);
	}
	return err;
}

static int compile_product(struct compiler *compiler)
{
	return compile_chain(compiler, "*/%", compile_factor);
}

static int compile_sum(struct compiler *compiler)
{
	return compile_chain(compiler, "+-", compile_product);
}

/* NOLINTEND(misc-no-recursion) */

int formula_compile(const char *text, const char *const *labels, uint32_t label_count,
		    struct formula **formula, struct formula_error *error)
{
	const size_t length = strnlen(text, FORMULA_BYTES_MAX + 1);
	struct compiler compiler = {
		.text = text,
		.labels = { labels, label_count },
		.token = { .start = text },
		.error = error,
	};
	int err;

	*formula = NULL;
	if (length > FORMULA_BYTES_MAX)
		return fail(&compiler, text, "longer than %d bytes, which is the limit",
			    FORMULA_BYTES_MAX);
	/* Every step stands for a token of its own. */
	compiler.formula = malloc(sizeof(struct formula) + length * sizeof(struct formula_step));
	if (!compiler.formula)
		return -ENOMEM;
	compiler.formula->step_count = 0;

	advance(&compiler);
	err = compile_sum(&compiler);
	if (!err && compiler.token.start[0] == ')')
		err = fail(&compiler, compiler.token.start, "this ')' has no '('");
	else if (!err && compiler.token.kind != TOKEN_END)
		err = fail_expecting(&compiler, "an operator");
	if (err)
		free(compiler.formula);
	else
		*formula = compiler.formula;
	return err;
}

void formula_free(struct formula *formula)
{
	free(formula);
}

static bool has_step(const struct formula *formula, enum formula_operation operation,
		     uint32_t index)
{
	for (uint32_t i = 0; i < formula->step_count; i++) {
		if (formula->steps[i].operation == operation && formula->steps[i].index == index)
			return true;
	}
	return false;
}

enum formula_use formula_event_use(const struct formula *formula, uint32_t event)
{
	if (has_step(formula, PUSH_EVENT, event))
		return FORMULA_REQUIRED;
	return has_step(formula, PUSH_OPTIONAL_EVENT, event) ? FORMULA_OPTIONAL : FORMULA_UNUSED;
}

bool formula_uses_constant(const struct formula *formula, enum formula_constant constant)
{
	return has_step(formula, PUSH_CONSTANT, constant);
}

static double apply_operator(uint32_t symbol, double left, double right)
{
	switch (symbol) {
	case '+':
		return left + right;
	case '-':
		return left - right;
	case '*':
		return left * right;
	case '/':
		return left / right;
	case '%':
		return fmod(left, right);
	default:
		return pow(left, right);
	}
}

static double run_step(const struct formula_step *step, double *arguments, const double *events,
		       const double *constants)
{
	const struct formula_function *function;

	switch (step->operation) {
	case PUSH_NUMBER:
		return step->number;
	case PUSH_EVENT:
		return events[step->index];
	case PUSH_OPTIONAL_EVENT:
		return isnan(events[step->index]) ? 0 : events[step->index];
	case PUSH_CONSTANT:
		return constants[step->index];
	case NEGATE:
		return -arguments[0];
	case APPLY_OPERATOR:
		return apply_operator(step->index, arguments[0], arguments[1]);
	default:
		function = &formula_functions[step->index];
		return function->of_one ? function->of_one(arguments[0]) :
					  function->of_many(arguments, step->arguments);
	}
}

double formula_evaluate(const struct formula *formula, const double *events,
			const double constants[CONSTANT_COUNT])
{
	double stack[STACK_MAX];
	double value = NAN;
	uint32_t height = 0;

	for (uint32_t i = 0; i < formula->step_count; i++) {
		const struct formula_step *step = &formula->steps[i];

		height -= step->arguments;
		value = run_step(step, stack + height, events, constants);
		/* Later steps could hide it, as in 1/(1/0) or min(x/0, 1). */
		if (!isfinite(value))
			return NAN;
		stack[height++] = value;
	}
	/* Nobody wants to read "-0". */
	return value == 0 ? 0 : value;
}

char *formula_rewrite(const char *text, const struct labels *labels, token_rewrite_fn rewrite,
		      void *data)
{
	char *result = NULL;
	size_t length;
	FILE *out = open_memstream(&result, &length);

	if (!out)
		return NULL;
	/* Past the limit it will not compile, so there is no use in going on. */
	while (*text && ftell(out) <= FORMULA_BYTES_MAX) {
		const struct token token = token_read(text, labels);
		const char *replacement = rewrite(&token, data);

		fwrite(text, 1, (size_t)(token.start - text), out);
		if (replacement)
			fputs(replacement, out);
		else
			fwrite(token.start, 1, token.length, out);
		text = token.start + token.length;
	}
	if (ferror(out) | fclose(out)) {
		free(result);
		return NULL;
	}
	return result;
}

static const char *replace_label(const struct token *token, void *data)
{
	const char *const *replacements = data;

	return token->kind == TOKEN_EVENT ? replacements[token->index] : NULL;
}

char *formula_replace_labels(const char *text, const struct labels *labels,
			     const char *const *replacements)
{
	return formula_rewrite(text, labels, replace_label, (void *)replacements);
}
