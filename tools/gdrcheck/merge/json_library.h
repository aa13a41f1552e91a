/* The part of Jansson that reads saved runs. It is loaded at need, so a node can do without. */
#ifndef TOOLS_GDRCHECK_MERGE_JSON_LIBRARY_H
#define TOOLS_GDRCHECK_MERGE_JSON_LIBRARY_H

#include "fixtures/abi.h"

#define JANSSON_CONSTANTS(X)                                                                       \
    X(AN_OBJECT, 0, JSON_OBJECT)                                                                   \
    X(AN_ARRAY, 1, JSON_ARRAY)                                                                     \
    X(A_STRING, 2, JSON_STRING)                                                                    \
    X(AN_INTEGER, 3, JSON_INTEGER)                                                                 \
    X(A_REAL, 4, JSON_REAL)                                                                        \
    X(A_TRUE, 5, JSON_TRUE)                                                                        \
    X(A_FALSE, 6, JSON_FALSE)                                                                      \
    X(A_NULL, 7, JSON_NULL)                                                                        \
    X(LOAD_UNIQUE_KEYS, 0x1, JSON_REJECT_DUPLICATES)                                               \
    X(DUMP_SORTED, 0x80, JSON_SORT_KEYS)                                                           \
    X(DUMP_ANY, 0x200, JSON_ENCODE_ANY)                                                            \
    X(FLAW_TOO_DEEP, 2, json_error_stack_overflow)                                                 \
    X(FLAW_ENDS_EARLY, 6, json_error_premature_end_of_input)

enum { JANSSON_CONSTANTS(ABI_ENUMERATOR) };

struct json_head {
    int type;
};

struct json_flaw {
    int line, column, position;
    char source[80];
    char text[159];
    char code;
};

typedef ABI_TYPE(struct json_head, json_t) json_node;

#define JANSSON_FUNCTIONS(X)                                                                       \
    X(json_node *, json_loadb, const char *, size_t, size_t,                                       \
      ABI_TYPE(struct json_flaw, json_error_t) *)                                                  \
    X(void, json_set_alloc_funcs, void *(*)(size_t), void (*)(void *))                             \
    X(char *, json_dumps, const json_node *, size_t)                                               \
    X(json_node *, json_object_get, const json_node *, const char *)                               \
    X(void *, json_object_iter, json_node *)                                                       \
    X(void *, json_object_iter_next, json_node *, void *)                                          \
    X(const char *, json_object_iter_key, void *)                                                  \
    X(json_node *, json_object_iter_value, void *)                                                 \
    X(size_t, json_array_size, const json_node *)                                                  \
    X(json_node *, json_array_get, const json_node *, size_t)                                      \
    X(const char *, json_string_value, const json_node *)                                          \
    X(long long, json_integer_value, const json_node *)                                            \
    X(double, json_number_value, const json_node *)

#define JANSSON_POINTER(result, name, ...) result (*(name))(__VA_ARGS__);
extern struct jansson {
    JANSSON_FUNCTIONS(JANSSON_POINTER)
} jansson;

/* Fills in `jansson`, once. Returns the problem in words, or NULL. */
char *json_library_load(void);
/* Frees all that Jansson has made. Nothing else may. */
void json_library_release(void);

#endif
