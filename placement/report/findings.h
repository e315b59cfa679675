/* What --explain points out about a finished plan: idle and shared cores, ranks of unequal speed,
 * far GPUs, and the nearest NICs. */
#ifndef PLACEMENT_FINDINGS_H
#define PLACEMENT_FINDINGS_H

#include "placement/plan.h"

void explain_findings(const struct plan *plan, const struct allocation *allocation,
                      struct strings *sentences);

#endif
