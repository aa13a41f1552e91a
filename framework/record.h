/*
 * What a job writes while it runs. The memory is shared with the supervisor, so it survives a
 * crash, takes in failures from forked children, and cannot be mixed up with anything printed.
 */
#ifndef FRAMEWORK_RECORD_H
#define FRAMEWORK_RECORD_H

#include <stdatomic.h>

#include "framework/case.h"
#include "framework/status.h"

enum {
    CAUSE_SIZE = 32,
    MESSAGE_SIZE = 2048,
    STEP_SIZE = 200,
    NOTES_SIZE = 1 << 20,
    NOTE_FIELDS = 4,
};

/* A note is its kind and NOTE_FIELDS strings. Cases leave observations; probes leave findings. */
enum note_kind {
    NOTE_NUMBER = 'n',   /* key, value */
    NOTE_TEXT = 't',     /* key, value */
    NOTE_DEVICE = 'd',   /* name, PCI address, description, and "opt-in" or nothing */
    NOTE_PROPERTY = 'p', /* subject, key, value */
    NOTE_NEED = 'a',     /* device, need, and if it is unmet the cause and a message */
};

struct note {
    enum note_kind kind;
    const char *field[NOTE_FIELDS];
};

struct record {
    atomic_bool finished;
    atomic_bool checked;
    atomic_bool retire;
    atomic_int status;
    char cause[CAUSE_SIZE];
    char message[MESSAGE_SIZE];
    int step_line;
    char step_file[STEP_SIZE];
    char step_text[STEP_SIZE];
    char during[STEP_SIZE];
    atomic_size_t notes_size;
    char notes[NOTES_SIZE];
};

void record_reset(struct record *record);
/* The first failure or error stands. Either takes the place of a skip. */
void record_verdict(struct record *record, enum status status, const char *cause,
                    const char *message);
/* False if there is no room. Missing fields are stored as empty. */
bool record_add_note(struct record *record, const struct note *note);

/* Makes a record safe to read after a wild write. A damaged verdict becomes an error. */
void record_repair(struct record *record);
/* Start with *position at 0. */
bool record_next_note(const struct record *record, size_t *position, struct note *note);

/* Copies as much as fits, ending with "..." on a character boundary if that is not all. */
void copy_bounded(char *to, size_t size, const char *from);

#endif
