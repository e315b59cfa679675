EXTRA_DIST += tests/bench/launchers.py tests/bench/lists.py tests/bench/measure.py \
	tests/bench/rows.py tests/bench/run tests/bench/scale.py

# `make bench BENCH_ROWS='warm each-*'` runs only those.
.PHONY: bench
bench: all
	set -f; $(top_srcdir)/tests/bench/run . $(BENCH_ROWS)
