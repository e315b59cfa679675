#!/bin/bash
# The same claims, with every step going through srun.
TEST_BACKEND=srun exec bash "$(dirname "$0")/../hub/exit.t"
