#include "tools/gdrcheck/cluster/payloads.h"

#include <stdlib.h>
#include <string.h>

#include "framework/report/escape.h"

/* A driver's words need not be UTF-8, which JSON must be. */
static json_t *any_text(const char *text)
{
    json_t *string = json_string(text ? text : "");
    if (string)
        return string;
    char *safe = escaped(AS_LINE, text);
    string = json_string(safe);
    free(safe);
    return string;
}

/* Releases the value. */
static char *as_text(json_t *value)
{
    char *text = json_dumps(value, JSON_COMPACT);
    json_decref(value);
    if (text && strlen(text) > LARGEST_MESSAGE) {
        free(text);
        return NULL;
    }
    return text;
}

static json_t *cell_as_json(const struct cell *cell)
{
    json_t *axes = json_array();
    for (size_t i = 0; i < cell->count; i++)
        json_array_append_new(axes, json_pack("[ss]", cell->at[i].axis, cell->at[i].value));
    return axes;
}

static bool cell_from_json(struct cell *cell, struct texts *texts, json_t *axes)
{
    *cell = (struct cell){0};
    for (const char *axis, *value;
         cell->count < MAX_AXES &&
         json_unpack(json_array_get(axes, cell->count), "[ss]", &axis, &value) == 0;)
        cell->at[cell->count++] =
            (struct coordinate){texts_keep(texts, axis), texts_keep(texts, value)};
    return cell->count == json_array_size(axes);
}

static bool is_status(int number)
{
    return number >= 0 && number < STATUS_COUNT;
}

char *request_as_text(const struct request *request, size_t number, double seconds)
{
    return as_text(json_pack("{sI sf so sO sb sb}", "number", (json_int_t)number, "seconds",
                             seconds, "cell", cell_as_json(&request->cell), "body", request->body,
                             "fresh", request->fresh, "last", request->last));
}

bool request_from_text(struct request *request, size_t *number, double *seconds,
                       struct texts *texts, const struct message *message)
{
    json_t *root = json_loadb(message->data, message->size, 0, NULL), *axes, *body;
    json_int_t given;
    int fresh, last;
    struct cell cell;
    bool sound = json_unpack(root, "{sI sF so so sb sb}", "number", &given, "seconds", seconds,
                             "cell", &axes, "body", &body, "fresh", &fresh, "last", &last) == 0 &&
                 json_is_object(body) && cell_from_json(&cell, texts, axes);
    if (sound) {
        *request =
            (struct request){.cell = cell, .body = json_incref(body), .fresh = fresh, .last = last};
        *number = (size_t)given;
    }
    json_decref(root);
    return sound;
}

char *answer_as_text(const struct request *request, size_t number)
{
    if (request->answer)
        return as_text(
            json_pack("{sI sO}", "number", (json_int_t)number, "answer", request->answer));
    return as_text(json_pack("{sI si so so}", "number", (json_int_t)number, "status",
                             (int)request->status, "cause", any_text(request->cause), "message",
                             any_text(request->message)));
}

bool answer_from_text(struct request *request, size_t *number, const struct message *message)
{
    json_t *root = json_loadb(message->data, message->size, 0, NULL), *answer = NULL;
    json_int_t given = 0;
    int status = STATUS_PASS;
    const char *cause = "", *text = "";
    bool sound = json_unpack(root, "{sI s?o s?i s?s s?s}", "number", &given, "answer", &answer,
                             "status", &status, "cause", &cause, "message", &text) == 0 &&
                 is_status(status) &&
                 (status == STATUS_PASS ? json_is_object(answer) : answer == NULL);
    *request = (struct request){0};
    *number = (size_t)given;
    if (sound && answer)
        request->answer = json_incref(answer);
    else if (sound)
        request_fail(request, (enum status)status, cause, text);
    json_decref(root);
    return sound;
}

void request_fail(struct request *request, enum status status, const char *cause,
                  const char *message)
{
    json_decref(request->answer);
    request->answer = NULL;
    request->status = status;
    request->cause = copy_text(cause);
    request->message = copy_text(message);
}

void request_free(struct request *request)
{
    json_decref(request->body);
    json_decref(request->answer);
    free(request->cause);
    free(request->message);
    *request = (struct request){0};
}

char *result_as_text(const struct result *result)
{
    json_t *observed = json_array();
    FOR_EACH(observation, result->observed)
        json_array_append_new(observed,
                              json_pack("[sob]", observation->key, any_text(observation->value),
                                        observation->is_number));
    return as_text(json_pack("{ss ss so si so so sf so}", "suite", result->suite, "case",
                             result->name, "cell", cell_as_json(&result->cell), "status",
                             (int)result->status, "cause", any_text(result->cause), "message",
                             any_text(result->message), "seconds", result->seconds, "observed",
                             observed));
}

bool result_from_text(struct run *run, struct texts *texts, const struct message *message)
{
    json_t *root = json_loadb(message->data, message->size, 0, NULL), *axes, *observed;
    const char *suite, *name, *cause, *text, *key, *value;
    int status, is_number;
    double seconds;
    struct cell cell;
    bool sound = json_unpack(root, "{ss ss so si ss ss sF so}", "suite", &suite, "case", &name,
                             "cell", &axes, "status", &status, "cause", &cause, "message", &text,
                             "seconds", &seconds, "observed", &observed) == 0 &&
                 is_status(status) && cell_from_json(&cell, texts, axes);
    if (sound) {
        struct result *result =
            run_add(run, texts_keep(texts, suite), texts_keep(texts, name), &cell);
        result_settle(result, (enum status)status, cause, text);
        result->seconds = seconds;
        for (size_t i = 0;
             json_unpack(json_array_get(observed, i), "[ssb]", &key, &value, &is_number) == 0; i++)
            PUSH(result->observed,
                 (struct observation){copy_text(key), copy_text(value), is_number});
    }
    json_decref(root);
    return sound;
}
