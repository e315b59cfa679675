/* Preloaded, it appends each private key that the process makes to the file $KEYS, in hex. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int crypto_box_keypair(unsigned char *public_key, unsigned char *private_key);

int crypto_box_keypair(unsigned char *public_key, unsigned char *private_key)
{
    __typeof__(crypto_box_keypair) *real;
    *(void **)&real = dlsym(RTLD_NEXT, "crypto_box_keypair");
    const int status = real(public_key, private_key);
    const char *path = getenv("KEYS");
    FILE *keys = path ? fopen(path, "ae") : NULL;
    for (int i = 0; keys && i < 32; i++)
        fprintf(keys, "%02x%s", private_key[i], i == 31 ? "\n" : "");
    if (keys)
        fclose(keys);
    return status;
}
