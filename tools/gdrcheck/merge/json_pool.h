/* Gives Jansson its memory from large blocks, which reads a run in three quarters of the time. */
#ifndef TOOLS_GDRCHECK_MERGE_JSON_POOL_H
#define TOOLS_GDRCHECK_MERGE_JSON_POOL_H

/* Values made before this call must not be changed or freed until json_pool_close(). */
void json_pool_open(void);
/* Frees everything that Jansson made since json_pool_open(), and returns it to malloc(). */
void json_pool_close(void);

#endif
