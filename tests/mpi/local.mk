test_scripts += tests/mpi/pals.t
EXTRA_DIST += tests/mpi/apinfo.py tests/mpi/two-nics.xml
