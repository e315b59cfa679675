/* usage: shared_pages MIB: four processes share so much memory, and write to their own copies of it
 * once the file "write" exists. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char *argv[])
{
    const size_t size = argc > 1 ? strtoul(argv[1], NULL, 10) << 20 : 1;
    volatile char *memory = malloc(size);
    if (!memory)
        return 1;
    for (size_t i = 0; i < size; i += 1024)
        memory[i] = 1;
    for (int doubling = 0; doubling < 2; doubling++)
        if (fork() < 0)
            _exit(1);
    puts("ready");
    fflush(stdout);
    while (access("write", F_OK) < 0)
        usleep(20000);
    for (size_t i = 0; i < size; i += 1024)
        memory[i] = 2;
    pause();
    _exit(0);
}
