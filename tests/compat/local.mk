test_scripts += tests/compat/batch.t tests/compat/compare.t tests/compat/exit.t tests/compat/io.t \
	tests/compat/programs.t tests/compat/signals.t tests/compat/terminal.t tests/compat/world.t
EXTRA_DIST += tests/compat/listener tests/compat/terminal.py
