/* What --cpu-bind=help and the like print. Placement reads the values themselves. */
#ifndef OPTIONS_FORMS_H
#define OPTIONS_FORMS_H

extern const char cpu_bind_forms[];
extern const char distribution_forms[];
extern const char gpu_bind_forms[];
extern const char gres_forms[];
extern const char hint_forms[];
extern const char mem_bind_forms[];
extern const char mpi_forms[];

#endif
