/* Decides, once a launcher has ended, whether what came back is the run of that node. */
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "framework/supervisor/stop.h"
#include "tools/gdrcheck/cluster/peer.h"
#include "tools/gdrcheck/merge/saved_run.h"

/* The last complaint of gdrcheck itself, or NULL. */
static const char *own_complaint(const char *tail)
{
    const char *last = NULL;
    for (const char *at = tail; (at = strstr(at, "gdrcheck: ")); at++)
        if (at == tail || at[-1] != '/')
            last = at;
    return last;
}

static const char *last_two_lines(const char *tail)
{
    const char *start = tail + strlen(tail);
    while (start > tail && start[-1] == '\n')
        start--;
    for (int lines = 2; start > tail && (start[-1] != '\n' || --lines);)
        start--;
    return start;
}

/* What best explains the node's end, as one line of ASCII. The caller frees it. */
static char *last_words(const struct peer *peer)
{
    const char *noise = peer->tails[0], *errors = peer->tails[1];
    /* A terminal on the node turns its errors into output. */
    const char *own = own_complaint(errors) ? own_complaint(errors) : own_complaint(noise);
    char *words = own ? format_text("%.*s", (int)strcspn(own, "\n"), own)
                      : copy_text(last_two_lines(errors[strspn(errors, "\n")] ? errors : noise));
    for (char *c = words; *c; c++)
        if (*c < ' ' || *c > '~')
            *c = *c == '\n' ? ' ' : '?';
    tidy_blanks(words);
    return words;
}

static char *why_no_report(const struct session *session, struct peer *peer, int wait_status)
{
    const char *launcher = basename(session->launcher.words.items[0]);
    if (peer->status == EXIT_TROUBLE) {
        char *said = last_words(peer);
        peer->refusal = format_text("no node ran these arguments: %s", said);
        free(said);
    }
    if (peer->status >= 0)
        return format_text("%s ended with status %d and no report", session->launcher.program,
                           peer->status);
    if (stop_signal())
        return copy_text("cancelled before the node answered");
    if (strstr(peer->tails[1], "unknown option " SERVE_OPTION))
        return copy_text("the node has another version of gdrcheck, from before gdrcheck cluster");
    if (peer->has_draft)
        return copy_text("the report is truncated");
    if (WIFSIGNALED(wait_status))
        return format_text("%s ended with %s and no report", launcher,
                           signal_name(WTERMSIG(wait_status)));
    return format_text("%s ended with status %d and no report", launcher, WEXITSTATUS(wait_status));
}

static char *why_unsound(const struct session *session, const struct peer *peer, int wait_status)
{
    /* A wrapper around gdrcheck, such as valgrind, may have found more than the run did. */
    int status = peer->status || peer->last_signal ? peer->status : WEXITSTATUS(wait_status);
    struct texts texts = {0};
    struct saved_run saved;
    char *path = folder_path(&session->folder, NODE_DRAFT, peer->name);
    char *flaw = saved_run_read(&saved, &texts, path), *why = NULL;
    struct tally sum = tally(saved.run.results.items, flaw ? 0 : saved.run.results.count);
    if (flaw)
        why = format_text("the report cannot be read: %s", flaw);
    else if (!same(saved.run.node, peer->name))
        why = format_text("the report is not a run of this node, but of %.80s", saved.run.node);
    else if (status && !sum.of[STATUS_FAIL] && !sum.of[STATUS_ERROR] &&
             !(stop_signal() && status > EXIT_SIGNAL_BASE))
        why = format_text("%s ended with status %d, though its report shows no failure",
                          session->launcher.program, status);
    free(flaw);
    free(path);
    saved_run_free(&saved);
    texts_free(&texts);
    return why;
}

void judge_peer(struct session *session, struct peer *peer, int wait_status)
{
    if (!peer->trouble)
        peer->trouble = peer->status < 0 || !peer->has_draft
                            ? why_no_report(session, peer, wait_status)
                            : why_unsound(session, peer, wait_status);
    peer->answered = !peer->trouble;
    if (peer->answered) {
        folder_accept(&session->folder, peer->name);
        return;
    }
    char *said = last_words(peer);
    if (*said)
        append_text(&peer->trouble, ": %s", said);
    free(said);
    folder_write_no_answer(&session->folder, peer->name, peer->trouble);
}
