/* usage: spinners BUSY ASLEEP SECONDS. That many threads compute, and that many sleep. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static void *spins_in_thread(void *unused)
{
    for (volatile unsigned long turns = 0;; turns++)
        continue;
    return unused;
}

static void *sleeps_in_thread(void *unused)
{
    for (;;)
        pause();
    return unused;
}

int main(int argc, char *argv[])
{
    if (argc != 4)
        return 2;
    pthread_t thread;
    for (long i = strtol(argv[1], NULL, 10); i > 0; i--)
        pthread_create(&thread, NULL, spins_in_thread, NULL);
    for (long i = strtol(argv[2], NULL, 10); i > 0; i--)
        pthread_create(&thread, NULL, sleeps_in_thread, NULL);
    return (int)sleep((unsigned)strtoul(argv[3], NULL, 10));
}
