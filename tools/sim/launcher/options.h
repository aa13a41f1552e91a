#ifndef SIM_LAUNCHER_OPTIONS_H
#define SIM_LAUNCHER_OPTIONS_H

#include "tools/sim/settings.h"

enum { MOST_RAM_GIB = 64 };

struct options {
    struct settings node;
    const char *rocm; /* NULL for the default */
    int nodes;        /* 0 without a cluster */
    enum fault wire_fault;
    const char *host; /* of --on */
    bool rewire;
    char **command;
};

/* Ends the program after --help or bad usage. */
struct options parse_options(int argc, char **argv);

/* Ends the program if that fault of the wire would do nothing with so few rails. */
void need_rails_for(enum fault fault, int rails);

#endif
