#include "framework/report/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "framework/report/formats.h"

/* Not a stream on the file, since a case that calls exit() would flush its copy of the buffer. */
static struct {
    char *path, *pending;
    size_t size;
    FILE *memory;
    int descriptor;
    bool is_cut; /* a write failed, so nothing may follow it */
} journal;

/* A journal that cannot be written must not stop the run, whose report may yet fit. */
static void write_pending(bool to_disk)
{
    fflush(journal.memory);
    journal.is_cut = journal.is_cut || write(journal.descriptor, journal.pending, journal.size) !=
                                           (ssize_t)journal.size;
    rewind(journal.memory);
    if (to_disk && !journal.is_cut)
        fdatasync(journal.descriptor);
}

static void sync_folder(const char *path)
{
    char *copy = copy_text(path);
    int folder = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0) {
        fdatasync(folder);
        close(folder);
    }
    free(copy);
}

char *journal_remove_earlier(const char *report)
{
    char *path = format_text("%s" JOURNAL_SUFFIX, report), *problem = NULL;
    int error = unlink(path) < 0 ? errno : 0;
    if (error && path_exists(path))
        problem = format_text("cannot remove %s: %s; this journal of an earlier run would be read "
                              "in place of the new report, so name another path",
                              path, strerror(error));
    free(path);
    return problem;
}

char *journal_open(const char *report)
{
    journal.path = format_text("%s" JOURNAL_SUFFIX, report);
    /* Never through a link that somebody left under that name. */
    journal.descriptor = open(journal.path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    journal.memory =
        journal.descriptor < 0 ? NULL : open_memstream(&journal.pending, &journal.size);
    if (!journal.memory)
        return format_text("cannot write %s, so this run keeps no journal: %s", journal.path,
                           strerror(errno));
    sync_folder(journal.path);
    fputs(JOURNAL_MARK, journal.memory);
    return NULL;
}

void journal_run(const struct run *run)
{
    if (!journal.memory)
        return;
    struct run so_far = *run;
    so_far.complete = false;
    so_far.results.items = NULL;
    so_far.results.count = 0;
    FOR_EACH(result, run->results)
        if (result->settled)
            PUSH(so_far.results, *result);
    write_json(journal.memory, &so_far);
    free(so_far.results.items);
    write_pending(true);
}

void journal_result(const struct result *result)
{
    if (!journal.memory)
        return;
    write_json_result(journal.memory, result);
    fputc('\n', journal.memory);
    write_pending(false);
}

void journal_start(const struct result *result)
{
    if (!journal.memory)
        return;
    struct result running = {.id = result->id,
                             .suite = result->suite,
                             .name = result->name,
                             .cell = result->cell,
                             .status = STATUS_ERROR,
                             .cause = CAUSE_INTERRUPTED,
                             .message = "this case was running when the run was killed or the node "
                                        "went down"};
    write_json_result(journal.memory, &running);
    fputc('\n', journal.memory);
    /* Only a case that reaches a driver can take the node down before the page is written. */
    write_pending(result->cell.count || result->spec->surveys);
}

void journal_close(bool report_is_written)
{
    if (!journal.memory)
        return;
    fclose(journal.memory);
    journal.memory = NULL;
    close(journal.descriptor);
    if (report_is_written)
        unlink(journal.path);
    free(journal.pending);
    free(journal.path);
}
