/* Slurm's releases, as numbers that compare as the releases do. */
#ifndef SLURM_VERSION_H
#define SLURM_VERSION_H

#define SLURM_RELEASE(year, month, patch) (10000U * (year) + 100U * (month) + (patch))

/* Reads what `srun --version` prints, such as "slurm-wlm 22.05.8". Returns 0 if it has none. */
unsigned slurm_version_parse(const char *text);

#endif
