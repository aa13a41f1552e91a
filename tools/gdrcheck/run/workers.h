#ifndef TOOLS_GDRCHECK_RUN_WORKERS_H
#define TOOLS_GDRCHECK_RUN_WORKERS_H

#include "framework/runner.h"

/* Without --jobs: a worker for each GPU, up to the CPUs that we may use, and near that GPU. */
void give_each_gpu_a_worker(struct run_settings *settings);

#endif
