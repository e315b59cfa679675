# What comes before a step: the name srun, and getting a job.
