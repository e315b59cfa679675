/* Leaving a whole line to Slurm's srun. */
#ifndef SLURM_HAND_OVER_H
#define SLURM_HAND_OVER_H

#include "common/error.h"

/* Becomes Slurm's srun, with exactly these arguments and variables. Returns on failure. */
void slurm_hand_over(char *const arguments[], char *const environment[], struct error *error);

#endif
