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

#include "lib/group/token.h"
#include "lib/base/suggest.h"

#define STACK_MAX 1024
#define QUOTE_MAX 48

enum operation {
	PUSH_NUMBER,
	PUSH_EVENT,
	PUSH_OPTIONAL_EVENT,
	PUSH_CONSTANT,
	NEGATE,
	APPLY_OPERATOR,
	APPLY_FUNCTION,
};

struct step {
	enum operation operation;
	uint32_t index; /* of the event, constant or function; or the operator's character */
	uint32_t arguments; /* values that it takes off the stack, to put one back */
	double number;
};

struct formula {
	uint32_t step_count;
	struct step steps[];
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
	for (const struct function *function = formula_functions; function->name; function++)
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

static int emit(struct compiler *compiler, enum operation operation, uint32_t index,
		uint32_t arguments)
{
	compiler->formula->steps[compiler->formula->step_count++] =
		(struct step){ operation, index, arguments, compiler->token.number };
	compiler->height = compiler->height - arguments + 1;
	if (compiler->height > STACK_MAX)
		return fail(compiler, compiler->token.start,
			    "more than %d arguments, which is the limit", STACK_MAX);
	return 0;
}

static int push_token(struct compiler *compiler, enum operation operation)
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
	const struct function *function = &formula_functions[name.index];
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
	compiler.formula = malloc(sizeof(struct formula) + length * sizeof(struct step));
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

static bool has_step(const struct formula *formula, enum operation operation, uint32_t index)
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

static double run_step(const struct step *step, double *arguments, const double *events,
		       const double *constants)
{
	const struct function *function;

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
		const struct step *step = &formula->steps[i];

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
