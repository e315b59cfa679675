# The records of steps.
