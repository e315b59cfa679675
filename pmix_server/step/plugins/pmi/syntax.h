/* The text of PMI-1 ("cmd=put key=K value=V\n") and PMI-2 ("27    cmd=kvs-put;key=K;value=V;").
 * A request becomes a list of KEY=VALUE fields. */
#ifndef PMI_SYNTAX_H
#define PMI_SYNTAX_H

#include "common/buffer.h"
#include "common/strings.h"

enum { PMI_MAX_REQUEST = 1 << 20 };

enum pmi_parse { PMI_PARSED, PMI_INCOMPLETE, PMI_MALFORMED };

/* Whether the next request opens a dialogue, which is in PMI-1's words for both dialects. */
bool pmi_is_init(const struct buffer *input);
/* Each takes the first whole request out of `input`. */
enum pmi_parse pmi1_parse(struct buffer *input, struct strings *fields);
enum pmi_parse pmi2_parse(struct buffer *input, struct strings *fields);

void pmi2_format(struct buffer *output, const struct strings *fields);

#endif
