#include "framework/inventory.h"

#include <stdlib.h>
#include <string.h>

#include "framework/pattern.h"

struct inventory inventory;

void inventory_set_property(const char *key, const char *value)
{
    FOR_EACH(property, inventory.properties)
        if (same(property->key, key)) {
            free(property->value);
            property->value = copy_text(value);
            return;
        }
    PUSH(inventory.properties, (struct property){copy_text(key), copy_text(value)});
}

static void absorb_note(const char *class, const struct note *note)
{
    const char *const *field = note->field;
    if (note->kind == NOTE_DEVICE && !inventory_device(field[0])) {
        PUSH(inventory.devices, (struct found_device){.class = class,
                                                      .name = copy_text(field[0]),
                                                      .pci = copy_text(field[1]),
                                                      .description = copy_text(field[2]),
                                                      .opt_in = *field[3],
                                                      .selected = !*field[3]});
    } else if (note->kind == NOTE_PROPERTY) {
        char *key = format_text("%s.%s", field[0], field[1]);
        inventory_set_property(key, field[2]);
        free(key);
    } else if (note->kind == NOTE_NEED) {
        struct need_answer answer = {.device = copy_text(field[0]), .need = copy_text(field[1])};
        if (*field[2])
            answer.unmet = (struct reason){copy_text(field[2]), copy_text(field[3])};
        PUSH(inventory.answers, answer);
    }
}

void inventory_absorb(const char *class, const struct record *record)
{
    struct note note;
    for (size_t position = 0; record_next_note(record, &position, &note);)
        if (class || note.kind == NOTE_PROPERTY)
            absorb_note(class, &note);
}

void inventory_explain_absence(const char *class, const char *cause, const char *message)
{
    struct reason *known = (struct reason *)inventory_absence(class);
    if (!known) {
        PUSH(inventory.absences, (struct absence){class, {copy_text(cause), copy_text(message)}});
    } else if (same(known->cause, cause)) {
        append_item(&known->message, "; ", message);
    } else if (starts_with(known->cause, "no-") && same(known->cause + strlen("no-"), class)) {
        free(known->cause);
        free(known->message);
        *known = (struct reason){copy_text(cause), copy_text(message)};
    }
}

/* lspci prints addresses without the domain when it is 0, and other tools in upper case. */
static bool term_matches(const char *term, const char *name, const char *pci)
{
    static const char first_domain[] = "0000:";
    if (glob_matches(term, name))
        return true;

    char *address = copy_text(term);
    make_lower_case(address);
    bool matches =
        *pci && (glob_matches(address, pci) || (starts_with(pci, first_domain) &&
                                                glob_matches(address, pci + strlen(first_domain))));
    free(address);
    return matches;
}

/* What the terms of a list say of one device. */
struct list_answer {
    bool any_named, named, excluded;
};

static struct list_answer ask_list(const char *list, const char *name, const char *pci)
{
    struct list_answer answer = {0};
    char *terms = list ? copy_text(list) : NULL, *rest = terms;
    for (char *term; (term = strsep(&rest, ","));) {
        bool excludes = *term == '^';
        answer.any_named |= !excludes;
        *(excludes ? &answer.excluded : &answer.named) |= term_matches(term + excludes, name, pci);
    }
    free(terms);
    return answer;
}

bool list_selects(const char *list, const char *name, const char *pci)
{
    struct list_answer answer = ask_list(list, name, pci);
    return !answer.excluded && (answer.named || !answer.any_named);
}

bool list_names(const char *list, const char *name, const char *pci)
{
    return ask_list(list, name, pci).named;
}

char *no_such_device(const char *class, const char *term, const char *present)
{
    const struct reason *absence = inventory_absence(class);
    if (present)
        return format_text("\"%s\" matches no %s; there are: %s", term, class, present);
    return format_text("\"%s\" matches no %s: %s", term, class,
                       absence ? absence->message : "there is none");
}

char *inventory_select(const char *class, const char *list)
{
    char *terms = copy_text(list), *rest = terms, *problem = NULL;
    for (char *term; !problem && (term = strsep(&rest, ","));) {
        /* One list of exclusions serves a whole cluster, so those need not match. */
        bool matched = *term == '^' || same(term, "none");
        char *present = NULL;
        FOR_EACH(device, inventory.devices)
            if (same(device->class, class)) {
                matched |= term_matches(term, device->name, device->pci);
                append_item(&present, ", ", device->name);
            }
        if (!matched)
            problem = no_such_device(class, term, present);
        free(present);
    }
    free(terms);

    bool any_left_out = false;
    FOR_EACH(device, inventory.devices)
        if (same(device->class, class)) {
            device->selected = list_selects(list, device->name, device->pci) &&
                               (!device->opt_in || list_names(list, device->name, device->pci));
            any_left_out |= !device->selected;
        }
    if (any_left_out || same(list, "none")) {
        char *message = format_text("the list \"%s\" leaves no %s", list, class);
        inventory_explain_absence(class, CAUSE_DESELECTED, message);
        free(message);
    }
    return problem;
}

const struct found_device *inventory_device(const char *name)
{
    FOR_EACH(device, inventory.devices)
        if (same(device->name, name))
            return device;
    return NULL;
}

const char *inventory_property(const char *subject, const char *key)
{
    size_t length = strlen(subject);
    FOR_EACH(property, inventory.properties)
        if (key ? starts_with(property->key, subject) && property->key[length] == '.' &&
                      same(property->key + length + 1, key)
                : same(property->key, subject))
            return property->value;
    return NULL;
}

const struct need_answer *inventory_answer(const char *device, const char *need)
{
    FOR_EACH(answer, inventory.answers)
        if (same(answer->device, device) && same(answer->need, need))
            return answer;
    return NULL;
}

const struct reason *inventory_absence(const char *class)
{
    FOR_EACH(absence, inventory.absences)
        if (same(absence->class, class))
            return &absence->reason;
    return NULL;
}

bool inventory_meets(const char *device, const char *need)
{
    const struct need_answer *answer = inventory_answer(device, need);
    return answer && !answer->unmet.cause;
}

bool is_selected(const struct found_device *device, const char *class)
{
    return device && device->selected && same(device->class, class);
}
