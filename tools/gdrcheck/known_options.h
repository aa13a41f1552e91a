/* Every option: its name, its help, the commands that take it and what it sets. */
#ifndef TOOLS_GDRCHECK_KNOWN_OPTIONS_H
#define TOOLS_GDRCHECK_KNOWN_OPTIONS_H

#include "tools/gdrcheck/options.h"

struct option {
    const char *name, *value; /* the value's name is NULL if it takes none */
    char *(*set)(struct options *options, const char *value);
    unsigned commands;
    bool shapes_results; /* so a command that repeats one needs it too */
    const char *help;
};

/* The list ends with one that has no name. */
extern const struct option known_options[];

/* Takes --name or --name=value. Exits if the command has no such option. */
const struct option *find_option(const char *word, enum command command);

#endif
