EXTRA_DIST += tests/bench/full_nodes.py \
	tests/bench/launchers.py tests/bench/lists.py tests/bench/measure.py \
	tests/bench/rows.py tests/bench/run tests/bench/sampling.py tests/bench/scale.py \
	tests/bench/survival.py

# `make bench BENCH_ROWS='warm each-*'` runs only those.
.PHONY: bench
bench: all
	set -f; FLAGS_FOR_PMIX='$(PMIX_CFLAGS) $(SITE_LDFLAGS) $(PMIX_LIBS)' \
		$(top_srcdir)/tests/bench/run . $(BENCH_ROWS)
