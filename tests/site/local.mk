# Sites with their own settings, where pxrun must agree with srun.
