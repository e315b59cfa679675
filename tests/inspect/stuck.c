/* Ranks that hang. usage: stuck [ODD_RANK]: that rank spins somewhere else. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

__attribute__((noinline)) static void waits_here(void)
{
    while (access("go", F_OK) < 0)
        sleep(1);
}

__attribute__((noinline)) static void spins_here(void)
{
    for (volatile unsigned turns = 0;; turns++)
        continue;
}

int main(int argc, char *argv[])
{
    const char *rank = getenv("SLURM_PROCID");
    if (argc > 1 && rank && strcmp(argv[1], rank) == 0)
        spins_here();
    waits_here();
    return 0;
}
