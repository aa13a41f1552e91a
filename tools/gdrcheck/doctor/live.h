/* The part of doctor that asks the drivers. */
#ifndef TOOLS_GDRCHECK_DOCTOR_LIVE_H
#define TOOLS_GDRCHECK_DOCTOR_LIVE_H

#include "tools/gdrcheck/options.h"

/* Runs the probes, builds the model, and runs gdr.route on every pair. */
const struct node *examine_live(struct run *run, struct options *options);

#endif
