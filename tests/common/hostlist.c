#include "common/hostlist.h"
#include "common/buffer.h"
#include "common/limits.h"
#include "common/memory.h"
#include "tests/tap.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *list, *names, *folded;
} lists[] = {
    {"", "", ""},
    {"login", "login ", "login"},
    {"n[7]", "n7 ", "n7"},
    {"n[1-3]", "n1 n2 n3 ", "n[1-3]"},
    {"n[8-10]", "n8 n9 n10 ", "n[8-10]"},
    {"n[08-10,20]", "n08 n09 n10 n20 ", "n[08-10,20]"},
    {"n[099-101]", "n099 n100 n101 ", "n[099-101]"},
    {"n1,n02,n3", "n1 n02 n3 ", "n[1,02,3]"},
    {"n3,n1,n1,n2", "n3 n1 n1 n2 ", "n[3,1,1-2]"},
    {"r[1-2]g[0-1]", "r1g0 r1g1 r2g0 r2g1 ", "r1g[0-1],r2g[0-1]"},
    {"n[1-2]-ib", "n1-ib n2-ib ", "n1-ib,n2-ib"},
    {"a1 a2,,b\r\n\ta3,", "a1 a2 b a3 ", "a[1-2],b,a3"},
    {"n,n1", "n n1 ", "n,n1"},
    {"10.0.0.[1-2]", "10.0.0.1 10.0.0.2 ", "10.0.0.[1-2]"},
};

static const struct {
    const char *list, *says;
} refusals[] = {
    {"n[1-3", "bad brackets"},
    {"n1]", "bad brackets"},
    {"n[]", "bad brackets"},
    {"n[3-1]", "bad brackets"},
    {"n[a-c]", "bad brackets"},
    {"n[1,]", "bad brackets"},
    {"n[[1]]", "bad brackets"},
    {"n[1-99999999999999999999]", "bad brackets"},
    {"n[1-4000000000]", "limit of 262144"},
    {"n[1-262144],one-more", "limit of 262144"},
    {"[1-65536][1-65536][1-65536][1-65536]", "limit of 262144"},
};

static void check_list(const char *list, const char *expected, const char *expected_folded)
{
    struct strings names = {0};
    struct buffer joined = {0};
    struct error error;
    if (!hostlist_expand(&names, list, MAX_NODES, &error))
        buffer_printf(&joined, "%s", error.text);
    for (size_t i = 0; i < names.count; i++)
        buffer_printf(&joined, "%s ", names.items[i]);
    tap_same_text(buffer_text(&joined), expected, "'%s' expands", list);
    char *folded = hostlist_fold(&names);
    tap_same_text(folded, expected_folded, "'%s' folds", list);
    free(folded);
    buffer_free(&joined);
    strings_free(&names);
}

static void check_refusal(const char *list, const char *says)
{
    struct strings names = {0};
    struct error error;
    const bool refused = !hostlist_expand(&names, list, MAX_NODES, &error) && names.count == 0;
    tap_contains(refused ? error.text : NULL, says, "'%.40s' is refused before a name is made",
                 list);
    strings_free(&names);
}

int main(void)
{
    for (size_t i = 0; i < LENGTH_OF(lists); i++)
        check_list(lists[i].list, lists[i].names, lists[i].folded);
    for (size_t i = 0; i < LENGTH_OF(refusals); i++)
        check_refusal(refusals[i].list, refusals[i].says);

    char long_name[MAX_HOST_NAME + 2] = {0};
    memset(long_name, 'n', MAX_HOST_NAME + 1);
    check_refusal(long_name, "longer than 255");
    return tap_done();
}
