/* Notes on how the tasks came out other than the options might lead one to think. */
#ifndef PLACEMENT_FIT_NOTES_H
#define PLACEMENT_FIT_NOTES_H

#include "placement/nodes/task_count.h"

void note_what_gave_way(const struct effective_options *requested,
                        const struct effective_options *fitted, const struct task_count *count,
                        struct strings *notes);
void note_surprising_count(struct node_selection *selection, const struct task_count *count,
                           struct strings *notes);

#endif
