EXTRA_DIST += tests/bench/launchers.py tests/bench/run

# `make bench BENCH_PARTS=small` runs one part.
.PHONY: bench
bench: all
	$(top_srcdir)/tests/bench/run . $(BENCH_PARTS)
