/* usage: slow_spawn MIB FIFO. Holds that much memory, and spawns a child that cannot get to its
 * exec until someone opens the FIFO. */
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char *argv[])
{
    if (argc != 3)
        return 2;
    const size_t size = strtoul(argv[1], NULL, 10) << 20;
    char *memory = malloc(size);
    memset(memory, 1, size);
    puts("ready");
    fflush(stdout);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, 0, argv[2], O_RDONLY, 0);
    pid_t child;
    const int failure =
        posix_spawnp(&child, "true", &actions, NULL, (char *[]){"true", NULL}, NULL);
    free(memory);
    return failure;
}
