#include "tools/gdrcheck/cluster/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wordexp.h>

#include "framework/report/escape.h"
#include "tools/gdrcheck/options.h"

char *launcher_parse(struct launcher *launcher, const char *command)
{
    wordexp_t split;
    if (wordexp(command, &split, WRDE_NOCMD | WRDE_UNDEF) != 0)
        return copy_text("expected one command with its quotes closed, and with no pipe, "
                         "redirection, command substitution or unset variable");
    bool names_host = false;
    for (size_t i = 0; i < split.we_wordc; i++) {
        PUSH(launcher->words, copy_text(split.we_wordv[i]));
        names_host |= strstr(split.we_wordv[i], "%h") != NULL;
    }
    wordfree(&split);
    if (!launcher->words.count)
        return copy_text("expected a command");
    if (!names_host)
        PUSH(launcher->words, copy_text("%h"));
    return NULL;
}

/*
 * ssh joins its words for a shell, while srun and kubectl do not, so no quoting suits them all.
 * A path that needs quotes is therefore sent to the standard input of sh.
 */
void launcher_set_program(struct launcher *launcher, const char *program)
{
    char *quoted = shell_word(program);
    launcher->program = program;
    if (!same(quoted, program)) {
        launcher->preamble = copy_text("exec '");
        for (const char *c = program; *c; c++)
            append_text(&launcher->preamble, *c == '\'' ? "'\\%c'" : "%c", *c);
        append_text(&launcher->preamble, "' " SERVE_OPTION "\n");
    }
    free(quoted);
}

static char *with_host(const char *word, const char *host)
{
    char *filled = NULL;
    for (const char *mark; (mark = strstr(word, "%h")); word = mark + strlen("%h"))
        append_text(&filled, "%.*s%s", (int)(mark - word), word, host);
    append_text(&filled, "%s", word);
    return filled;
}

int launch(const struct launcher *launcher, const char *host, struct launched *launched)
{
    ARRAY(char *) argv = {0};
    FOR_EACH(word, launcher->words)
        PUSH(argv, with_host(*word, host));
    const char *own_word = json_string_value(json_object_get(launcher->host_words, host));
    if (own_word)
        PUSH(argv, copy_text(own_word));
    PUSH(argv, copy_text(launcher->preamble ? "/bin/sh" : launcher->program));
    PUSH(argv, copy_text(launcher->preamble ? "-s" : SERVE_OPTION));
    PUSH(argv, NULL);

    int error = launch_command(argv.items, launched);
    FOR_EACH(word, argv)
        free(*word);
    free(argv.items);
    return error;
}

static int spawn(char *const *argv, const int *streams, pid_t *process)
{
    sigset_t none, ignored_here;
    sigemptyset(&none);
    sigemptyset(&ignored_here);
    sigaddset(&ignored_here, SIGPIPE);
    sigaddset(&ignored_here, SIGXFSZ);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &ignored_here);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    for (int stream = STDIN_FILENO; !error && stream <= STDERR_FILENO; stream++)
        error = posix_spawn_file_actions_adddup2(&actions, streams[stream], stream);
    if (!error)
        error = posix_spawnp(process, argv[0], &actions, &attributes, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error;
}

int launch_command(char *const *argv, struct launched *launched)
{
    int ours[3], theirs[3], ends[2], opened = 0;
    for (; opened <= STDERR_FILENO && pipe2(ends, O_CLOEXEC) == 0; opened++) {
        ours[opened] = ends[opened == STDIN_FILENO];
        theirs[opened] = ends[opened != STDIN_FILENO];
        fcntl(ours[opened], F_SETFL, O_NONBLOCK);
    }
    pid_t process = 0;
    int error = opened <= STDERR_FILENO ? errno : spawn(argv, theirs, &process);
    *launched = (struct launched){error ? 0 : process, {-1, -1, -1}};
    while (opened--) {
        close(theirs[opened]);
        if (error)
            close(ours[opened]);
        else
            launched->streams[opened] = ours[opened];
    }
    return error;
}
