#include "tools/gdrcheck/fabric/protocol.h"

#include <string.h>

#define FIELD(type, member)                                                                        \
    {                                                                                              \
#member, offsetof(struct type, member), sizeof((struct type *)0)->member                   \
    }

const struct field order_fields[] = {
    FIELD(order, route), FIELD(order, depth), FIELD(order, scope), FIELD(order, seed), {0},
};

const struct field card_fields[] = {
    FIELD(card, address.gid.global.subnet_prefix),
    FIELD(card, address.gid.global.interface_id),
    FIELD(card, address.qp),
    FIELD(card, address.first_psn),
    FIELD(card, address.lid),
    FIELD(card, address.partition),
    FIELD(card, address.roce_version),
    FIELD(card, address.needs_grh),
    FIELD(card, address.mtu),
    FIELD(card, address.reads),
    FIELD(card, prefix_length),
    FIELD(card, gbit),
    FIELD(card, seed),
    FIELD(card, source_key),
    FIELD(card, target_key),
    FIELD(card, source),
    FIELD(card, target),
    {0},
};

const struct field progress_fields[] = {
    FIELD(progress, trouble),
    FIELD(progress, largest),
    FIELD(progress, stuck),
    FIELD(progress, losses),
    FIELD(progress, mbit),
    FIELD(progress, nanoseconds),
    {0},
};

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a field is the low bytes of its number");

json_t *pack_fields(const struct field *fields, const void *from)
{
    json_t *object = json_object();
    for (const struct field *field = fields; field->name; field++) {
        json_int_t number = 0;
        memcpy(&number, (const char *)from + field->offset, field->size);
        json_object_set_new_nocheck(object, field->name, json_integer(number));
    }
    return object;
}

bool unpack_fields(const struct field *fields, const json_t *object, void *to)
{
    for (const struct field *field = fields; field->name; field++) {
        const json_t *value = json_object_get(object, field->name);
        json_int_t number = json_integer_value(value);
        if (!json_is_integer(value))
            return false;
        memcpy((char *)to + field->offset, &number, field->size);
    }
    return true;
}
