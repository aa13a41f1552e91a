/* What cases observe and probes find, written into the running job's record. */
#include <stdio.h>
#include <stdlib.h>

#include "framework/execute.h"
#include "framework/fixture.h"
#include "framework/util.h"

static void leave(struct note note)
{
    if (!record_add_note(running_record(), &note))
        broken_at(HERE, "more than %d bytes of observations", NOTES_SIZE);
}

static void observe(enum note_kind kind, const char *key, const char *value)
{
    char bounded[MESSAGE_SIZE];
    if (!is_word(key))
        broken_at(HERE, "the key of an observation must be one lower-case word, not \"%s\"", key);
    copy_bounded(bounded, sizeof bounded, value);
    leave((struct note){kind, {key, bounded}});
}

void observe_number(const char *key, intmax_t value)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%jd", value);
    observe(NOTE_NUMBER, key, digits);
}

void observe_text(const char *key, const char *value)
{
    observe(NOTE_TEXT, key, value);
}

PRINTF_LIKE(2, 0)
static void format_message(char message[MESSAGE_SIZE], const char *format, va_list arguments)
{
    char *text = vformat_text(format, arguments);
    copy_bounded(message, MESSAGE_SIZE, text);
    free(text);
}

void remark(const char *format, ...)
{
    struct record *record = running_record();
    va_list arguments;
    va_start(arguments, format);
    if (record->status == STATUS_PASS)
        format_message(record->message, format, arguments);
    va_end(arguments);
}

static void leave_device(const char *name, const char *pci, const char *description,
                         const char *role)
{
    leave((struct note){NOTE_DEVICE, {name, pci, description, role}});
    if (pci && *pci)
        found_property(name, "pci", "%s", pci);
}

void found_device(const char *name, const char *pci, const char *description)
{
    leave_device(name, pci, description, NULL);
}

void found_opt_in_device(const char *name, const char *pci, const char *description)
{
    leave_device(name, pci, description, "opt-in");
}

void found_property(const char *subject, const char *key, const char *format, ...)
{
    char value[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    format_message(value, format, arguments);
    va_end(arguments);
    leave((struct note){NOTE_PROPERTY, {subject, key, value}});
}

void found_met(const char *device, const char *need)
{
    leave((struct note){NOTE_NEED, {device, need}});
}

void found_unmet(const char *device, const char *need, const char *cause, const char *format, ...)
{
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    format_message(message, format, arguments);
    va_end(arguments);
    leave((struct note){NOTE_NEED, {device, need, cause, message}});
}
