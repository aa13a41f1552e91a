#ifndef SIM_COMMAND_H
#define SIM_COMMAND_H

/* A shell's exit statuses. */
enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127, STATUS_SIGNAL_BASE = 128 };

/* Returns only on failure, having said why, with the status to exit with. */
int become_command(char **command);

int shell_status(int wait_status);

#endif
