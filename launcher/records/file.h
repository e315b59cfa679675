/* Files of step records: a JSON object on each line, whose first key is "pxrun", the format's
 * version. docs/records.md lists the other keys. */
#ifndef RECORDS_FILE_H
#define RECORDS_FILE_H

#include "common/error.h"
#include "common/strings.h"

#include <jansson.h>

enum { RECORD_FORMAT = 1 };

/* A record with only its version in it. */
json_t *record_create(void);
/* Its line, without a newline. The caller frees it. */
char *record_text(const json_t *record);
/* JSON holds only UTF-8, so any other bytes of the text become '?'. */
json_t *json_from_bytes(const char *text);
json_t *json_from_words(const struct strings *words);

/* Parsing a log of a million lines would take most of a minute, so its readers only search each
 * record for the keys that they need. That is safe: inside a JSON string a quote has a backslash
 * before it, so "key": cannot stand there. This returns where the key's value starts, or NULL. */
const char *record_find_value(const char *record, const char *key);
#define RECORD_KEY(name) "\"" name "\":"

enum record_lock {
    RECORD_SHARED,    /* with other single steps */
    RECORD_EXCLUSIVE, /* a list has its log to itself */
};

struct record_file;

/* Opens it for appending, and makes it and its folders if need be. A file that is not pxrun's, is
 * of a later format, or is locked is refused and left as it is. */
struct record_file *record_file_open(const char *path, enum record_lock lock, struct error *error);
/* `line` is a record's compact text, without a newline. It is written in one piece. */
bool record_file_append(struct record_file *file, const char *line, struct error *error);
/* Fails if its name no longer leads to it, or it has shrunk: later records would be lost. */
bool record_file_check(struct record_file *file, struct error *error);
void record_file_close(struct record_file *file);

/* Gives `take` the text of each record, in order. One that a kill has torn is passed over. A file
 * that does not exist fails with errno ENOENT. */
bool records_read(const char *path, void (*take)(void *context, const char *line), void *context,
                  struct error *error);
/* Whether some pxrun has the file open for appending. */
bool records_are_being_written(const char *path);

#endif
