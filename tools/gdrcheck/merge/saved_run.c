#include "tools/gdrcheck/merge/saved_run.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "framework/registry.h"
#include "framework/report/formats.h"
#include "framework/report/journal.h"
#include "tools/gdrcheck/merge/devices.h"
#include "tools/gdrcheck/merge/flaws.h"
#include "tools/gdrcheck/merge/json_pool.h"
#include "tools/gdrcheck/merge/old_runs.h"

enum { LARGEST_FILE_MIB = 64, MOST_SECONDS = 1000000000 };

static enum status read_status(struct reader *reader, const json_t *object)
{
    const char *name = name_field(reader, object, "status", REQUIRED);
    for (enum status status = 0; status < STATUS_COUNT; status++)
        if (same(name, status_name(status)))
            return status;
    reject(reader, "\"%.40s\" is not a status", name ? name : "");
    return STATUS_ERROR;
}

static void read_result(struct reader *reader, const json_t *object, struct saved_run *saved)
{
    PUSH(saved->run.results, (struct result){.settled = true});
    struct result *result = &saved->run.results.items[saved->run.results.count - 1];
    result->id = name_field(reader, object, "id", REQUIRED);
    result->suite = name_field(reader, object, "suite", REQUIRED);
    result->name = name_field(reader, object, "case", REQUIRED);
    result->status = read_status(reader, object);
    result->cause = name_field(reader, object, "cause", OPTIONAL);
    result->message = prose_field(reader, object, "message");
    /* JUnit shows the claim of a case that failed. */
    if (!reader->problem && result->status >= STATUS_XFAIL)
        result->spec =
            find_case(texts_take(reader->texts, format_text("%s.%s", result->suite, result->name)));
    result->output = prose_field(reader, object, "output");
    double seconds = json_number_value(json_object_get(object, "seconds"));
    result->seconds = seconds > 0 && seconds < MOST_SECONDS ? seconds : 0;
    if (!reader->problem &&
        !(starts_with(result->id, result->suite) && result->id[strlen(result->suite)] == '.'))
        reject(reader, "the id %s does not start with its suite", result->id);

    /* The id already names every axis, so only those that reports look up are kept. */
    static const char *const known_axes[] = {"gpu", "nic", "route"};
    const json_t *axes = typed_field(reader, object, "axes", JSON_OBJECT, OPTIONAL);
    for (size_t i = 0; axes && i < COUNT(known_axes); i++) {
        const char *value = name_field(reader, axes, known_axes[i], OPTIONAL);
        if (value)
            result->cell.at[result->cell.count++] = (struct coordinate){known_axes[i], value};
    }

    json_t *observed = typed_field(reader, object, "observed", JSON_OBJECT, OPTIONAL);
    for (void *member = NULL; (member = next_member(observed, member));)
        PUSH(result->observed,
             (struct observation){member_key(reader, member), member_text(reader, member),
                                  json_object_iter_value(member)->type == JSON_INTEGER});
}

static int by_id(const void *left, const void *right)
{
    return order_by_address(*(const char *const *)left, *(const char *const *)right);
}

/* Some readers of JUnit keep only the first of a name, which could hide a failure. */
static void reject_repeated_ids(struct reader *reader, const struct run *run)
{
    const char **ids = allocate(run->results.count * sizeof *ids);
    for (size_t i = 0; i < run->results.count; i++)
        ids[i] = run->results.items[i].id;
    qsort(ids, run->results.count, sizeof *ids, by_id);
    for (size_t i = 1; i < run->results.count; i++)
        if (ids[i] == ids[i - 1])
            reject(reader, "two results have the id %s", ids[i]);
    free(ids);
}

/* Readers of JUnit and TAP see only results, and would take such a run for a good one. */
static void add_missing_error(struct texts *texts, struct run *run)
{
    bool empty = !run->results.count;
    if (!empty && (run->complete || tally(run->results.items, run->results.count).of[STATUS_ERROR]))
        return;
    const char *name = empty ? "empty" : "incomplete";
    run->complete = false;
    PUSH(run->results,
         (struct result){.id = texts_take(texts, cell_id(&(struct cell){0}, SUITE_HARNESS, name)),
                         .suite = texts_keep(texts, SUITE_HARNESS),
                         .name = texts_keep(texts, name),
                         .settled = true,
                         .status = STATUS_ERROR,
                         .cause = texts_keep(texts, name),
                         .message =
                             texts_keep(texts, empty ? "the run has no results"
                                                     : "the run was stopped before its end")});
}

static void read_run(struct reader *reader, const json_t *root, struct saved_run *saved)
{
    struct run *run = &saved->run;
    typed_field(reader, root, "results", JSON_ARRAY, REQUIRED);
    run->node = name_field(reader, root, "node", REQUIRED);
    run->complete = flag_field(reader, root, "complete", REQUIRED);
    const char *version = name_field(reader, root, "version", OPTIONAL);
    run->version = version ? version : texts_keep(reader->texts, "unknown");
    run->seed = (uint32_t)json_integer_value(json_object_get(root, "seed"));
    const char *started = json_string_value(json_object_get(root, "started"));
    struct tm utc = {0};
    if (started && strptime(started, "%Y-%m-%dT%H:%M:%SZ", &utc))
        run->started = timegm(&utc);

    json_t *properties = typed_field(reader, root, "properties", JSON_OBJECT, OPTIONAL);
    for (void *member = NULL; (member = next_member(properties, member));) {
        struct property property = {member_key(reader, member), member_text(reader, member)};
        PUSH(saved->properties, property);
        if (same(property.key, "simulation"))
            run->simulation = property.value;
    }
    /* Whether a node that never answered was simulated may be unknown. */
    if (flag_field(reader, root, "simulated", run->complete ? REQUIRED : OPTIONAL) &&
        !run->simulation)
        run->simulation = "yes";

    read_each(reader, root, "results", "result", read_result, saved);
    if (reader->problem)
        return;
    add_missing_error(reader->texts, run);
    reject_repeated_ids(reader, run);
    if (!read_verdicts(reader, root, saved))
        infer_verdicts(reader, saved);
}

static char *read_document(struct saved_run *saved, struct texts *texts, const json_t *root)
{
    if (json_object_get(json_array_get(root, 0), "results"))
        return copy_text("this is an array of runs; give each run in a file of its own");
    if (json_object_get(root, "findings") && !json_object_get(root, "results"))
        return copy_text("this is the JSON of doctor, which runs no case; " GIVE_A_RUN);
    struct reader reader = {texts, NULL};
    long long format =
        json_integer_value(typed_field(&reader, root, "format", JSON_INTEGER, REQUIRED));
    if (format > JSON_FORMAT)
        return format_text("format %lld is newer than this gdrcheck, which reads format %d", format,
                           JSON_FORMAT);
    if (format < JSON_FORMAT)
        reject(&reader, "there is no format %lld", format);
    else
        read_run(&reader, root, saved);
    char *problem =
        reader.problem ? format_text("not a gdrcheck run: %s; " GIVE_A_RUN, reader.problem) : NULL;
    free(reader.problem);
    return problem;
}

/* The run that a journal adds up to. Its last value may be cut short, by what ended the run. */
static json_t *replay_journal(const char *bytes, size_t size)
{
    json_t *run = NULL, *by_id = json_object(), *results = json_array(), *value, *result;
    json_error_t place;
    for (; (value = json_loadb(bytes, size, JSON_DISABLE_EOF_CHECK, &place));
         bytes += place.position, size -= (size_t)place.position) {
        json_t *listed = json_object_get(value, "results");
        run = listed ? value : run;
        for (size_t i = 0; i < (listed ? json_array_size(listed) : 1); i++) {
            result = listed ? json_array_get(listed, i) : value;
            const char *id = json_string_value(json_object_get(result, "id"));
            if (id)
                json_object_set(by_id, id, result);
        }
    }
    const char *id;
    json_object_foreach(by_id, id, result) json_array_append(results, result);
    json_object_set(run, "results", results);
    json_object_set(run, "complete", json_false());
    return run;
}

char *saved_run_parse(struct saved_run *saved, struct texts *texts, const char *bytes, size_t size)
{
    *saved = (struct saved_run){0};
    /* Some editors and shells put a byte order mark first. */
    size_t mark = size >= 3 && !memcmp(bytes, "\xef\xbb\xbf", 3) ? 3 : 0;
    bytes += mark;
    size -= mark;
    json_error_t flaw = {0};
    json_pool_open();
    bool is_journal =
        size >= strlen(JOURNAL_MARK) && !memcmp(bytes, JOURNAL_MARK, strlen(JOURNAL_MARK));
    const json_t *root = is_journal ? replay_journal(bytes, size)
                                    : json_loadb(bytes, size, JSON_REJECT_DUPLICATES, &flaw);
    char *problem = root         ? read_document(saved, texts, root)
                    : is_journal ? copy_text("the journal of a run that ended before it had begun")
                                 : describe_flaw(&flaw, bytes, size);
    json_pool_close();
    return problem;
}

/* Reads a plain or a gzipped file, and closes it. In pieces, since neither may tell its size. */
static char *read_whole(int descriptor, char **bytes, size_t *size)
{
    gzFile file = gzdopen(descriptor, "r");
    if (!file) {
        close(descriptor);
        return copy_text(strerror(ENOMEM));
    }
    char piece[64 * KIB], *problem = NULL;
    size_t total = 0;
    FILE *copy = open_memstream(bytes, size);
    for (int got;
         copy && total <= LARGEST_FILE_MIB * MIB && (got = gzread(file, piece, sizeof piece)) > 0;
         total += (size_t)got)
        fwrite(piece, 1, (size_t)got, copy);
    int error = errno, outcome;
    gzerror(file, &outcome);
    if (outcome == Z_ERRNO && error == EISDIR)
        problem = copy_text("this is a folder; give the runs in it, as FOLDER/*.json");
    else if (outcome == Z_ERRNO || outcome == Z_MEM_ERROR)
        problem = copy_text(strerror(error));
    else if (outcome != Z_OK)
        problem = copy_text(outcome == Z_BUF_ERROR ? "truncated: the gzip data breaks off"
                                                   : "the gzip data is damaged");
    else if (total > LARGEST_FILE_MIB * MIB)
        problem = format_text("larger than %d MiB, so not a gdrcheck run", LARGEST_FILE_MIB);
    gzclose_r(file);
    if ((!copy || fclose(copy) != 0 || *size != total) && !problem)
        problem = copy_text(strerror(ENOMEM));
    return problem;
}

char *saved_run_read(struct saved_run *saved, struct texts *texts, const char *path)
{
    *saved = (struct saved_run){0};
    /* A journal beside the file is of a later run, which never got to replace it. */
    char *journal = format_text("%s" JOURNAL_SUFFIX, path);
    int descriptor = open(path_exists(journal) ? journal : path, O_RDONLY | O_CLOEXEC);
    int error = errno;
    free(journal);
    if (descriptor < 0)
        return copy_text(strerror(error));
    struct stat status = {0};
    fstat(descriptor, &status);

    char *bytes = NULL;
    size_t size = 0;
    char *problem = read_whole(descriptor, &bytes, &size);
    if (!problem)
        problem = saved_run_parse(saved, texts, bytes, size);
    /* Release 0.1.0 did not save when a run started. */
    if (!saved->run.started)
        saved->run.started = status.st_mtime;
    free(bytes);
    return problem;
}

void saved_run_free(struct saved_run *saved)
{
    FOR_EACH(result, saved->run.results)
        free(result->observed.items);
    free(saved->run.results.items);
    free(saved->properties.items);
    free(saved->gpus.items);
    free(saved->nics.items);
    free(saved->partitions.items);
    free(saved->pairs.items);
    free(saved->verdicts.items);
}

const char *saved_property(const struct saved_run *saved, const char *subject, const char *key)
{
    size_t length = strlen(subject);
    FOR_EACH(property, saved->properties)
        if (starts_with(property->key, subject) && property->key[length] == '.' &&
            same(property->key + length + 1, key))
            return property->value;
    return NULL;
}
