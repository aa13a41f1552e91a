/* The devices, pairs and verdicts of a saved run. */
#ifndef TOOLS_GDRCHECK_MERGE_DEVICES_H
#define TOOLS_GDRCHECK_MERGE_DEVICES_H

#include "tools/gdrcheck/merge/fields.h"
#include "tools/gdrcheck/merge/saved_run.h"

/* Reads all three. Returns false if the run has none, as those of release 0.1.0 have not. */
bool read_verdicts(struct reader *reader, const json_t *root, struct saved_run *saved);
void add_device(struct reader *reader, struct device_list *list, struct saved_device device);
void sort_devices(struct saved_run *saved);

/* Names are kept texts, or NULL. Gives NULL if the list has no such device. */
struct saved_device *find_device(const struct device_list *list, const char *name);
/*
 * Gives the place of a GPU, or of one of its partitions, and a NIC in a table that has a row for
 * each GPU and a column for each NIC. Returns false if the run lacks either.
 */
bool find_pair(const struct saved_run *saved, const char *gpu, const char *nic, size_t *place);

#endif
