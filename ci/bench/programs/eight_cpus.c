/* Preloaded, it tells a program that it may use eight CPUs. */
#include <sched.h>

int sched_getaffinity(pid_t process, size_t size, cpu_set_t *cpus)
{
    (void)process;
    CPU_ZERO_S(size, cpus);
    for (size_t cpu = 0; cpu < 8; cpu++)
        CPU_SET_S(cpu, size, cpus);
    return 0;
}
