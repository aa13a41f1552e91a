#include "tools/sim/guest/job.h"

#include <errno.h>
#include <grp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/sim/command.h"

/* Writes go straight to the host; only mapped files are cached. */
#define SHARE_OPTIONS "trans=virtio,version=9p2000.L,msize=512000,cache=mmap"

static void mount_share(struct job *job, char *path)
{
    char *tag = text_of(SHARE_TAG_FORMAT, job->share_count++);
    make_folders(path); /* under /dev/shm it does not exist yet */
    if (mount(tag, path, "9p", 0, SHARE_OPTIONS))
        die(STATUS_SIMULATOR_FAILED, "cannot share %s: %s", path, strerror(errno));
    free(tag);
}

/* Leaves the data NULL if the job keeps it. */
static void take_part(struct job *job, struct message *message)
{
    char *text = message->data;
    switch (message->type) {
    case MESSAGE_HOST_NAME:
        if (sethostname(text, strlen(text)))
            die_unable_to("set the host name");
        break;
    case MESSAGE_SHARE:
        mount_share(job, text);
        break;
    case MESSAGE_ARGUMENT:
        words_add(&job->arguments, "%s", text);
        break;
    case MESSAGE_VARIABLE:
        words_add(&job->variables, "%s", text);
        break;
    case MESSAGE_FOLDER:
        job->folder = text;
        message->data = NULL;
        break;
    case MESSAGE_GROUPS:
        job->groups = message->data;
        job->group_count = message->size / sizeof *job->groups;
        message->data = NULL;
        break;
    case MESSAGE_SERVE:
        break;
    case MESSAGE_START:
        if (message->size != sizeof job->caller || !job->folder || !job->arguments.count)
            die(STATUS_SIMULATOR_FAILED, "the job is incomplete");
        memcpy(&job->caller, message->data, sizeof job->caller);
        break;
    default:
        die(STATUS_SIMULATOR_FAILED, "the launcher sent an unknown message");
    }
}

bool job_receive(int channel, struct job *job)
{
    struct message message;
    do {
        if (!channel_receive(channel, &message))
            die(STATUS_SIMULATOR_FAILED, "the launcher sent no job");
        take_part(job, &message);
        free(message.data);
    } while (message.type != MESSAGE_START && message.type != MESSAGE_SERVE);
    return message.type == MESSAGE_START;
}

static void inherit_signals(const sigset_t *ignored)
{
    for (int number = 1; number < NSIG; number++)
        signal(number, sigismember(ignored, number) == 1 ? SIG_IGN : SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

void job_become(const struct job *job)
{
    const struct caller *caller = &job->caller;
    /* As on a node that is set up for RDMA; the kernel's default is 8 MiB. */
    if (setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY}))
        die_unable_to("lift the limit on locked memory");
    /* If the host allows more than this kernel can, the default stays. */
    setrlimit(RLIMIT_NOFILE, &caller->open_files);
    umask(caller->umask);
    if (chdir(job->folder))
        die(STATUS_SIMULATOR_FAILED, "cannot enter %s: %s", job->folder, strerror(errno));
    if (setgroups(job->group_count, job->groups) || setgid(caller->gid) || setuid(caller->uid))
        die_unable_to("become the caller");
    inherit_signals(&caller->ignored_signals);
    environ = job->variables.items;
    _exit(become_command(job->arguments.items));
}
