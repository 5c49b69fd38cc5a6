/* SPDX-License-Identifier: MIT */
/* The words of a formula. */
#ifndef PMCTL_LIB_GROUP_TOKEN_H
#define PMCTL_LIB_GROUP_TOKEN_H

#include "lib/group/formula.h"
#include "lib/base/words.h"

struct labels {
	const char *const *names;
	uint32_t count;
};

struct formula_function {
	const char *name;
	/* Exactly one is set, except for optional(), which the compiler knows. */
	double (*of_one)(double value);
	double (*of_many)(double *values, uint32_t count);
};

/* The last has no name. */
extern const struct formula_function formula_functions[];
extern const char *const formula_constants[CONSTANT_COUNT];

enum token_kind {
	TOKEN_END,
	TOKEN_NUMBER,
	TOKEN_EVENT,
	TOKEN_CONSTANT,
	TOKEN_FUNCTION,
	TOKEN_SYMBOL, /* an operator, a parenthesis or a comma */
	TOKEN_UNKNOWN_NAME,
	TOKEN_STRAY, /* a character that has no place in a formula */
};

struct token {
	enum token_kind kind;
	const char *start;
	size_t length;
	uint32_t index; /* of the event, constant or function */
	double number; /* not finite if it is out of range */
};

/* The first token of text, after any blanks. */
struct token token_read(const char *text, const struct labels *labels);

/* Returns the text to put in a token's place, or NULL to keep it. */
typedef const char *(*token_rewrite_fn)(const struct token *token, void *data);

/* A copy of a formula with some tokens replaced; NULL for lack of memory. */
char *formula_rewrite(const char *text, const struct labels *labels, token_rewrite_fn rewrite,
		      void *data);

/* The same with a replacement, or NULL, for each label. */
char *formula_replace_labels(const char *text, const struct labels *labels,
			     const char *const *replacements);

/* The function with this name, in any letter case, or NULL. */
const struct formula_function *function_find(const char *name, size_t length);

/* Letters, digits and '_', whatever the locale. */
bool is_name_character(char c);

/* How many UTF-8 characters the first bytes of text hold. */
uint32_t character_count(const char *text, size_t bytes);

#endif
