# The hub's pure parts, the protocol and the debug log.
