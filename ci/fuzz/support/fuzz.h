/* What fuzz targets share. */
#ifndef CI_FUZZ_SUPPORT_FUZZ_H
#define CI_FUZZ_SUPPORT_FUZZ_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each target defines it, and returns 0. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* What must be true for any input. */
#define HOLDS(claim) ((claim) ? (void)0 : claim_failed(__FILE__, __LINE__, #claim))
_Noreturn void claim_failed(const char *file, int line, const char *claim);

/* The input with a NUL after it, for the caller to free. */
char *input_text(const uint8_t *data, size_t size);
/* Its lines as an argv, after a name for the program. It is never freed, so it is for a child. */
char **input_words(const uint8_t *data, size_t size, int *count);

/*
 * For code that exits, or keeps what it has read. Returns the child's exit status, which is 0 if
 * the body returns. Its output is dropped, and its coverage counts as this process's.
 */
int in_child(void (*body)(const uint8_t *data, size_t size), const uint8_t *data, size_t size);

/* A folder of this process's own. Paths are relative to it, and no path or link leads out. */
const char *tree_root(void);
void tree_write(const char *path, const void *bytes, size_t size);
void tree_link(const char *path, const char *target);
/* Lines of "--" part the entries. Each is "PATH -> TARGET", or PATH, a newline and bytes. */
void tree_fill(const uint8_t *data, size_t size);
void tree_clear(void);

#endif
