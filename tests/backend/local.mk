# Steps that srun carries out.
