/* Takes typed fields out of JSON objects, and remembers the first that is wrong. */
#ifndef TOOLS_GDRCHECK_MERGE_FIELDS_H
#define TOOLS_GDRCHECK_MERGE_FIELDS_H

#include <jansson.h>

#include "framework/util.h"
#include "tools/gdrcheck/merge/texts.h"

struct reader {
    struct texts *texts;
    char *problem;
};

/* For an optional field, null is as good as absent. */
enum presence { OPTIONAL, REQUIRED };

void reject(struct reader *reader, const char *format, ...) PRINTF_LIKE(2, 3);

/* These give NULL or false for what is absent or wrong. Strings are kept in the reader's texts. */
json_t *typed_field(struct reader *reader, const json_t *object, const char *key, json_type type,
                    enum presence presence);
bool flag_field(struct reader *reader, const json_t *object, const char *key,
                enum presence presence);
/* A short string. An empty one counts as absent. */
char *name_field(struct reader *reader, const json_t *object, const char *key,
                 enum presence presence);
/* The same for an item of the array `key`. Gives "" for one that is wrong. */
char *name_item(struct reader *reader, const json_t *array, size_t index, const char *key);
/* An optional string for people, cut if it is very long. */
char *prose_field(struct reader *reader, const json_t *object, const char *key);

/* Reads each item of the optional array `key`. A problem starts with the noun and its number. */
struct saved_run;
void read_each(struct reader *reader, const json_t *object, const char *key, const char *noun,
               void (*read)(struct reader *, const json_t *item, struct saved_run *),
               struct saved_run *saved);

/* The first member if `member` is NULL. NULL after the last, or if the object is NULL. */
void *next_member(json_t *object, void *member);
char *member_key(struct reader *reader, void *member);
/* A string as it is, and any other value as JSON. */
char *member_text(struct reader *reader, void *member);

#endif
