/* SPDX-License-Identifier: MIT */
/* The file of a brief merge, which holds what the result is about and its rows, but no runs. */
#ifndef PMCTL_LIB_RESULT_TOTALS_H
#define PMCTL_LIB_RESULT_TOTALS_H

#include "lib/result/store/decode.h"

/* The members of "summary", in a struct pmctl_result_info. */
extern const struct schema_field summary_fields[];

/* Gives the decoder's result the info and the rows. */
void totals_decode(struct result_decoder *decoder, json_object *summary, json_object *rows);

#endif
