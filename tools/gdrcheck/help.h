#ifndef TOOLS_GDRCHECK_HELP_H
#define TOOLS_GDRCHECK_HELP_H

#include "tools/gdrcheck/options.h"

/* The help of one command. That of no command in particular lists them all, and explains run. */
void print_help(enum command command, bool is_named);

#endif
