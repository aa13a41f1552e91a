/* --require: what has to be there. Each requirement becomes a result, so that CI sees it. */
#ifndef TOOLS_GDRCHECK_REQUIRE_H
#define TOOLS_GDRCHECK_REQUIRE_H

#include "fixtures/gdr/verdict.h"

enum requirement {
    REQUIRE_GPU,
    REQUIRE_NIC,
    REQUIRE_MANAGED,
    REQUIRE_GDR,
    REQUIRE_DMABUF,
    REQUIRE_PEERMEM,
    REQUIRE_UCM,
    REQUIRE_RATE,
    REQUIRE_MTU,
    REQUIREMENT_COUNT
};

struct requirements {
    unsigned count_of[REQUIREMENT_COUNT]; /* or Gbit/s, or bytes; 0 for what is not required */
};

const char *requirement_name(enum requirement which);
/* Adds a list such as "gpu=8,gdr". Returns the problem in words, or NULL. */
char *requirements_parse(struct requirements *requirements, const char *list);
bool requirements_use_class(const struct requirements *requirements, const char *class);
/* Whether some requirement fails if a device of the class, "gpu" or "nic", is missing. */
bool requirements_depend_on(const struct requirements *requirements, const char *class);

struct requirement_answer {
    enum truth met;
    const char *problem; /* unless it is met */
};
/* Without a run the files have to do. They can rule a transfer out, but never verify one. */
struct requirement_answer judge_requirement(const struct node *node, const struct run *run,
                                            enum requirement which, unsigned count);
/* After the cases have run, adds a result for each. */
void requirements_judge(const struct requirements *requirements, struct run *run);

#endif
