/* Known defects of what is tested. A failure that matches one becomes an expected failure. */
#ifndef FRAMEWORK_DEFECTS_H
#define FRAMEWORK_DEFECTS_H

#include "framework/results.h"

/* The observation by which a result names the defect that it met. */
#define KNOWN_DEFECT_KEY "known_defect"

struct known_defect {
    const char *name;
    const char *component;      /* its version is the property COMPONENT.version, or COMPONENT */
    const char *since;          /* the first release that has the defect */
    const char *mended;         /* the first that is known not to have it; NULL if none is */
    const char *only_without;   /* NULL, or a property that is "no" for a device of the result */
    const char *const *results; /* patterns */
    const char *message;        /* an extended regular expression that the failure has to match */
    const char *what, *workaround; /* sentences */
    const char *reference;         /* may be NULL */
};

void register_defects(const struct known_defect *table, size_t count);
/* The first defect that explains this failure of the result, or NULL. */
const struct known_defect *defect_behind(const struct result *result, const char *message);
/* Such as "hip 7.0 and later". */
char *defect_releases(const struct known_defect *defect);

#endif
