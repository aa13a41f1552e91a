/* How gdrcheck is started on a node: with srun, ssh or the command of --launch. */
#ifndef TOOLS_GDRCHECK_CLUSTER_LAUNCH_H
#define TOOLS_GDRCHECK_CLUSTER_LAUNCH_H

#include <jansson.h>
#include <sys/types.h>

#include "framework/util.h"

#define SSH_LAUNCHER "ssh -T -o BatchMode=yes -o ConnectTimeout=30 -- %h"

/* Zeroed to begin with. */
struct launcher {
    ARRAY(char *) words; /* %h is the host */
    json_t *host_words;  /* may give a host one more word, which follows the launcher's own */
    const char *program; /* gdrcheck on the nodes */
    char *preamble;      /* goes to the launcher's input before anything else; may be NULL */
};

/* A process in a session of its own, so that the terminal's signals do not reach it. */
struct launched {
    pid_t process;
    int streams[3]; /* this side of pipes to its standard streams; none blocks */
};

/* Splits the command as a shell would. Returns the problem in words, or NULL. */
char *launcher_parse(struct launcher *launcher, const char *command);
void launcher_set_program(struct launcher *launcher, const char *program);

/* Both return 0 or an errno. */
int launch(const struct launcher *launcher, const char *host, struct launched *launched);
int launch_command(char *const *argv, struct launched *launched);

#endif
