/* The wording that notes, refusals and explanations share. */
#ifndef PLACEMENT_PHRASE_H
#define PLACEMENT_PHRASE_H

#include "common/strings.h"
#include "placement/model/machine.h"

/* Returned by value, so that `counted(...).text` can be an argument and nobody frees it. */
struct phrase {
    char text[320];
};

struct phrase phrase(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* "1 task", "2 tasks". */
struct phrase counted(uint64_t count, const char *noun);
/* "8 cores (16 threads)". */
struct phrase cores_and_threads(const struct machine *machine, hwloc_const_bitmap_t cpus);
/* "0-7,64-71", or "none". */
struct phrase members(hwloc_const_bitmap_t set);

void say(struct strings *sentences, const char *format, ...) __attribute__((format(printf, 2, 3)));
bool has_topic(const struct strings *sentences, const char *topic);
/* Says "TOPIC: ..." unless the topic has come up: a remark on one node stands for all. */
void say_once(struct strings *sentences, const char *topic, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
