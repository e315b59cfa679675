# Records, ranks, stacks and debuggers.
