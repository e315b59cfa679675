# The step server: its tasks, streams and plugins.
