EXTRA_DIST += tests/mpi/two-nics.xml
