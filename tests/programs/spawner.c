/* spawner COUNT PROGRAM [ARGUMENT...]: spawns that through PMIx, and ends without waiting for it.
 * SPAWN_HOST and SPAWN_WDIR give those keys. */
#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char *argv[])
{
    pmix_proc_t self;
    if (argc < 3 || PMIx_Init(&self, NULL, 0) != PMIX_SUCCESS)
        return 2;
    pmix_info_t keys[2] = {0};
    pmix_app_t app = {.cmd = argv[2], .argv = argv + 2, .maxprocs = atoi(argv[1])};
    if (getenv("SPAWN_HOST"))
        PMIx_Info_load(&keys[app.ninfo++], PMIX_HOST, getenv("SPAWN_HOST"), PMIX_STRING);
    if (getenv("SPAWN_WDIR"))
        PMIx_Info_load(&keys[app.ninfo++], PMIX_WDIR, getenv("SPAWN_WDIR"), PMIX_STRING);
    app.info = app.ninfo > 0 ? keys : NULL;
    pmix_nspace_t children;
    const pmix_status_t status = PMIx_Spawn(NULL, 0, &app, 1, children);
    PMIx_Finalize(NULL, 0);
    return status != PMIX_SUCCESS;
}
