/*
 * gdrcheck --serve, which a launcher starts on a node. The agent runs the cases in a child, as
 * gdrcheck run does. Meanwhile it sends the heartbeat, and cancels the run if its input ends.
 */
#include "tools/gdrcheck/cluster/agent.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "framework/supervisor/stop.h"

enum { TIME_TO_STOP_S = 15, MOST_START_MIB = 16 };

static struct decoder input;
static int output; /* the launcher's standard output */
static int report; /* a file in memory, which is the standard output of the run */

/* The launcher may have left the descriptor non-blocking. */
static bool may_retry(int descriptor, short event)
{
    return errno == EINTR ||
           (errno == EAGAIN && poll(&(struct pollfd){descriptor, event, 0}, 1, -1) != 0);
}

void tell_conductor(enum message_kind kind, const char *data, size_t size)
{
    struct bytes bytes = {0};
    encode_message(&bytes, kind, data, size);
    /* The agent and the run both write. The lock is on the report, since a pipe can have none. */
    fcntl(report, F_SETLKW, &(struct flock){.l_type = F_WRLCK});
    for (size_t sent = 0; sent < bytes.size;) {
        ssize_t put = write(output, bytes.data + sent, bytes.size - sent);
        if (put < 0 && !may_retry(output, POLLOUT))
            break;
        sent += put < 0 ? 0 : (size_t)put;
    }
    fcntl(report, F_SETLK, &(struct flock){.l_type = F_UNLCK});
    bytes_free(&bytes);
}

bool hear_conductor(void)
{
    static char data[64 * KIB];
    ssize_t got;
    while ((got = read(STDIN_FILENO, data, sizeof data)) < 0 && may_retry(STDIN_FILENO, POLLIN))
        ;
    if (got > 0)
        decoder_add(&input, data, (size_t)got);
    return got > 0;
}

bool next_from_conductor(struct message *message)
{
    return decoder_next(&input, message);
}

static void await_start(struct bytes *arguments, struct bytes *expectations)
{
    for (struct message message;;) {
        while (!next_from_conductor(&message))
            if (!hear_conductor())
                exit_on(copy_text("standard input ended early; the launcher must pass it on, as "
                                  "kubectl exec does with -i"));
        if (message.kind == MESSAGE_START)
            return;
        if ((message.kind != MESSAGE_ARGUMENTS && message.kind != MESSAGE_EXPECT) ||
            arguments->size + expectations->size > MOST_START_MIB * MIB)
            exit_on(copy_text(SERVE_OPTION " is for gdrcheck cluster, which did not send this"));
        bytes_add(message.kind == MESSAGE_EXPECT ? expectations : arguments, message.data,
                  message.size);
    }
}

struct words {
    char **items;
    size_t count;
};

static void add_words(struct words *words, const struct bytes *packed)
{
    for (size_t at = 0; at < packed->size; at += strlen(packed->data + at) + 1)
        PUSH(*words, packed->data + at);
}

static void after_cases(const struct options *options, struct run *run)
{
    if (options->fabric)
        serve_requests(options, run);
    /* Only the report is left to write, and the agent's SIGTERM may still be on its way. */
    signal(SIGTERM, SIG_IGN);
}

/* A wrapper on the node may have added words of its own, which come last. */
static _Noreturn void run_here(char **argv, const struct bytes *arguments,
                               const struct bytes *expectations)
{
    static struct options options;
    static struct words words, lines;
    PUSH(words, argv[0]);
    add_words(&words, arguments);
    for (char **word = argv + 2; *word; word++)
        PUSH(words, *word);
    PUSH(words, NULL);

    parse_options(&options, RUN | CLUSTER, words.items, 1);
    add_words(&lines, expectations);
    for (size_t at = 0; at + 3 <= lines.count; at += 3)
        PUSH(options.settings.expectations.list,
             (struct expectation){lines.items[at], lines.items[at + 1], lines.items[at + 2]});
    options.after_cases = after_cases;
    exit(run_command(&options));
}

/* Returns the run's exit status, as a shell would give it. */
static int watch_over(pid_t run)
{
    double beaten = monotonic_seconds(), cancelled = 0;
    int status;
    while (waitpid(run, &status, WNOHANG) == 0) {
        /* Only the end of the input: what it carries is for the run to read. */
        struct pollfd polled[] = {{stop_descriptor(), POLLIN, 0},
                                  {cancelled > 0 ? -1 : STDIN_FILENO, POLLRDHUP, 0}};
        poll(polled, COUNT(polled), 1000);
        stop_update();
        double now = monotonic_seconds();
        if (cancelled == 0 && (stop_signal() || polled[1].revents)) {
            kill(run, SIGTERM);
            cancelled = now;
        } else if (cancelled > 0 && now - cancelled > TIME_TO_STOP_S) {
            kill(run, SIGKILL);
        }
        if (now - beaten >= HEARTBEAT_S) {
            tell_conductor(MESSAGE_ALIVE, "", 0);
            beaten = now;
        }
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_SIGNAL_BASE + WTERMSIG(status);
}

static void send_report(int status)
{
    static char part[LARGEST_MESSAGE];
    ssize_t got;
    for (off_t at = 0; (got = pread(report, part, sizeof part, at)) > 0; at += got)
        tell_conductor(MESSAGE_RUN, part, (size_t)got);
    tell_conductor(MESSAGE_STATUS, part, (size_t)snprintf(part, sizeof part, "%d", status));
}

int serve_command(char **argv)
{
    static struct bytes arguments, expectations;
    if (isatty(STDIN_FILENO) || isatty(STDOUT_FILENO))
        exit_on(copy_text("a terminal would alter the messages of gdrcheck cluster; take -t or "
                          "--pty out of the launcher"));
    output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    report = memfd_create("gdrcheck-run", MFD_CLOEXEC);
    if (output < 0 || report < 0 || dup2(report, STDOUT_FILENO) < 0)
        exit_on(format_text("cannot make room for the report: %s", strerror(errno)));
    tell_conductor(MESSAGE_HELLO, VERSION, strlen(VERSION));
    await_start(&arguments, &expectations);

    exit_on(stop_watch(0));
    pid_t agent = getpid(), run = fork();
    if (run < 0)
        exit_on(format_text("cannot start the run: %s", strerror(errno)));
    if (run == 0) {
        /* The signals stay blocked until the run watches them, so that it misses none. */
        close(stop_descriptor());
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        if (getppid() != agent)
            _exit(EXIT_TROUBLE);
        run_here(argv, &arguments, &expectations);
    }
    send_report(watch_over(run));
    /* With the run's status, a launcher would add errors of its own to the node's log. */
    return EXIT_SUCCESS;
}
