/* Holds json_library.h against Jansson's own header, where that is installed. It has no code. */
#if __has_include(<jansson.h>)
#include <jansson.h>

#define ABI_TYPE(ours, theirs) theirs
#include "tools/gdrcheck/merge/json_library.h"

JANSSON_CONSTANTS(SAME_VALUE)
JANSSON_FUNCTIONS(SAME_FUNCTION)
SAME_FIELD(struct json_head, type, json_t, type);
SAME_SIZE(struct json_flaw, json_error_t);
SAME_FIELD(struct json_flaw, line, json_error_t, line);
SAME_FIELD(struct json_flaw, position, json_error_t, position);
/* json_error_code() is inline, and reads the last byte of the text. */
_Static_assert(offsetof(struct json_flaw, text) == offsetof(json_error_t, text) &&
                   offsetof(struct json_flaw, code) ==
                       offsetof(json_error_t, text) + JSON_ERROR_TEXT_LENGTH - 1,
               "json_error_t.text");
#endif
