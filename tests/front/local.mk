# The name srun, login nodes and packages.
