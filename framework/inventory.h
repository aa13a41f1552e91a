/* What the probes found. The supervisor fills it in; workers inherit it. */
#ifndef FRAMEWORK_INVENTORY_H
#define FRAMEWORK_INVENTORY_H

#include "framework/record.h"
#include "framework/util.h"

struct reason {
    char *cause, *message;
};

struct found_device {
    const char *class;
    char *name, *pci, *description; /* the last two may be empty */
    bool opt_in;                    /* it is selected only when a list names it */
    bool selected;
};

struct property {
    char *key, *value;
};

struct need_answer {
    char *device, *need;
    struct reason unmet; /* its cause is NULL if the need is met */
};

struct absence {
    const char *class;
    struct reason reason;
};

extern struct inventory {
    ARRAY(struct found_device) devices;
    ARRAY(struct property) properties;
    ARRAY(struct need_answer) answers;
    ARRAY(struct absence) absences;
} inventory;

/* Takes in the notes of a probe. Without a class, as for a probe that failed, only properties. */
void inventory_absorb(const char *class, const struct record *record);
void inventory_set_property(const char *key, const char *value);
/* The first cause for a class stands, unless it is the plain "no-CLASS". Equal ones add up. */
void inventory_explain_absence(const char *class, const char *cause, const char *message);

/*
 * Applies a list of names, PCI addresses and globs, where ^ excludes and "none" leaves nothing.
 * Returns the problem in words, or NULL. The list is not empty, and nor is any term.
 */
char *inventory_select(const char *class, const char *list);
/* Whether such a list, or NULL for none, takes a device; and whether a term without ^ names it. */
bool list_selects(const char *list, const char *name, const char *pci);
bool list_names(const char *list, const char *name, const char *pci);
/* The words for a term that matches nothing. `present` lists the devices, or is NULL. */
char *no_such_device(const char *class, const char *term, const char *present);

/* These return NULL for what is not there. */
const struct found_device *inventory_device(const char *name);
/* SUBJECT.KEY, or SUBJECT if the key is NULL. */
const char *inventory_property(const char *subject, const char *key);
const struct need_answer *inventory_answer(const char *device, const char *need);
const struct reason *inventory_absence(const char *class);

bool inventory_meets(const char *device, const char *need);
bool is_selected(const struct found_device *device, const char *class);

#endif
