/* What the text report says at its end that the framework cannot know. */
#ifndef TOOLS_GDRCHECK_RUN_CLOSING_H
#define TOOLS_GDRCHECK_RUN_CLOSING_H

#include "tools/gdrcheck/options.h"

struct closing_words closing_words_for(const struct options *options, const struct run *run);

#endif
