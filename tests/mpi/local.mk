# MPI libraries on a bad day, and what they need of a site.
