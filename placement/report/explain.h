/* --explain: a sentence for each decision, with the option, variable or file that decided it. */
#ifndef PLACEMENT_EXPLAIN_H
#define PLACEMENT_EXPLAIN_H

#include "placement/nodes/task_count.h"

/* For a program whose nodes have their layouts. */
void explain_program(const struct request *request, const struct node_selection *selection,
                     const struct task_count *count, struct strings *sentences);

#endif
