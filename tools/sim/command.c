#include "tools/sim/command.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int become_command(char **command)
{
    execvp(command[0], command);
    int error = errno;
    fprintf(stderr, "gdrcheck-sim: cannot run %s: %s\n", command[0], strerror(error));
    return error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}

int shell_status(int wait_status)
{
    return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status)
                                  : STATUS_SIGNAL_BASE + WTERMSIG(wait_status);
}
