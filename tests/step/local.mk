# The step server: its tasks, streams and plugins.
test_scripts += tests/step/devices.t tests/step/nested.t tests/step/scripts.t \
	tests/step/servers.t tests/step/streams.t tests/step/topology.t tests/step/world.t
EXTRA_DIST += tests/step/cgroups.t
