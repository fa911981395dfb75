/* Finds out, without decoding an input, whether all its results exist. If so, the item's outputs
 * say enough to name them. False also means that it cannot be told. */
#ifndef CLI_RESUME_H
#define CLI_RESUME_H

#include "cli/convert/item.h"
#include "cli/convert/target.h"

/* From its first bytes, for names that depend on no more than its format. */
bool cli_resume_by_start(const cli_target *, cli_item *, img_span start);

/* From the whole file, for the other names. */
bool cli_resume_by_headers(const cli_target *, cli_item *, img_span file);

#endif
