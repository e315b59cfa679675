# The client under stalls and signals.
