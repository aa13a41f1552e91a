#include "tools/gdrcheck/merge/fields.h"

#include <stdlib.h>
#include <string.h>

#include "framework/record.h"

enum { LONGEST_NAME = 1024, LONGEST_TEXT = 128 * KIB };

void reject(struct reader *reader, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!reader->problem)
        reader->problem = vformat_text(format, arguments);
    va_end(arguments);
}

json_t *typed_field(struct reader *reader, const json_t *object, const char *key, json_type type,
                    enum presence presence)
{
    static const char *const type_names[] = {[JSON_OBJECT] = "an object",
                                             [JSON_ARRAY] = "an array",
                                             [JSON_STRING] = "a string",
                                             [JSON_INTEGER] = "an integer",
                                             [JSON_TRUE] = "true or false"};
    json_t *value = json_object_get(object, key);
    if (value && (value->type == JSON_FALSE ? JSON_TRUE : value->type) == type)
        return value;
    if (value && value->type != JSON_NULL)
        reject(reader, "\"%s\" is not %s", key, type_names[type]);
    else if (presence == REQUIRED)
        reject(reader, "\"%s\" is missing", key);
    return NULL;
}

bool flag_field(struct reader *reader, const json_t *object, const char *key,
                enum presence presence)
{
    const json_t *value = typed_field(reader, object, key, JSON_TRUE, presence);
    return value && value->type == JSON_TRUE;
}

static char *keep_within(struct reader *reader, const char *key, const char *text, size_t longest)
{
    if (strlen(text) > longest)
        reject(reader, "\"%.40s\" is longer than %zu bytes", key, longest);
    return texts_keep(reader->texts, text);
}

char *name_field(struct reader *reader, const json_t *object, const char *key,
                 enum presence presence)
{
    const char *text = json_string_value(typed_field(reader, object, key, JSON_STRING, presence));
    if (text && *text)
        return keep_within(reader, key, text, LONGEST_NAME);
    if (presence == REQUIRED)
        reject(reader, "\"%s\" is empty", key);
    return NULL;
}

char *name_item(struct reader *reader, const json_t *array, size_t index, const char *key)
{
    const char *text = json_string_value(json_array_get(array, index));
    if (!text)
        reject(reader, "an item of \"%s\" is not a string", key);
    return keep_within(reader, key, text ? text : "", LONGEST_NAME);
}

char *prose_field(struct reader *reader, const json_t *object, const char *key)
{
    const char *text = json_string_value(typed_field(reader, object, key, JSON_STRING, OPTIONAL));
    if (!text || strlen(text) <= LONGEST_TEXT)
        return texts_keep(reader->texts, text && *text ? text : NULL);
    char *cut = allocate(LONGEST_TEXT + 1);
    copy_bounded(cut, LONGEST_TEXT + 1, text);
    return texts_take(reader->texts, cut);
}

void read_each(struct reader *reader, const json_t *object, const char *key, const char *noun,
               void (*read)(struct reader *, const json_t *item, struct saved_run *),
               struct saved_run *saved)
{
    const json_t *array = typed_field(reader, object, key, JSON_ARRAY, OPTIONAL);
    for (size_t i = 0; !reader->problem && i < json_array_size(array); i++) {
        read(reader, json_array_get(array, i), saved);
        char *problem = reader->problem;
        if (problem)
            reader->problem = format_text("%s %zu: %s", noun, i + 1, problem);
        free(problem);
    }
}

void *next_member(json_t *object, void *member)
{
    return member ? json_object_iter_next(object, member) : json_object_iter(object);
}

char *member_key(struct reader *reader, void *member)
{
    const char *key = json_object_iter_key(member);
    return keep_within(reader, key, key, LONGEST_NAME);
}

char *member_text(struct reader *reader, void *member)
{
    const char *key = json_object_iter_key(member);
    const json_t *value = json_object_iter_value(member);
    const char *text = json_string_value(value);
    /* Tools that rewrite JSON may spell 2 as 2.0, and 1000000 as 1e6. */
    double real = json_number_value(value);
    if (value->type == JSON_REAL && real > -0x1p63 && real < 0x1p63 &&
        real == (double)(long long)real)
        return texts_take(reader->texts, format_text("%lld", (long long)real));
    if (!text)
        text = json_dumps(value, JSON_ENCODE_ANY | JSON_SORT_KEYS);
    if (!text)
        reject(reader, "\"%.40s\" cannot be written as JSON", key);
    return keep_within(reader, key, text ? text : "", LONGEST_TEXT);
}
