/* What the conductor and the ends of a trial say to each other. */
#ifndef TOOLS_GDRCHECK_FABRIC_PROTOCOL_H
#define TOOLS_GDRCHECK_FABRIC_PROTOCOL_H

#include <jansson.h>

#include "fixtures/verbs/endpoint.h"

/* A request is {"step": N, ...}. From OPEN on, these are the steps of a trial, in order. */
enum step {
    LIST_ENDS, /* of the node: "ends" and "spares", each [{gpu, nic, pci}]; or a ruling */
    PREPARE,   /* of an end: {"routes": bits, "unplaced": bits}, or a ruling */
    OPEN,      /* takes a struct order, and gives a struct card or a ruling */
    CONNECT,   /* takes the partner's card. This step and the rest give a struct progress. */
    WRITE,
    READ,
    TIME,
    STREAM,
    CHECK_BYTES,
    RELEASE, /* after the last trial */
};

enum depth {
    PROBE_ONLY, /* one small message */
    VERIFY,
    MEASURE,
};

/* In place of a route. */
enum { FROM_HOST = -1 };

struct order {
    int route;
    enum depth depth;
    enum gid_scope scope;
    uint32_t seed;
};

/* One end of a trial, as its partner and the naming of causes need it. */
struct card {
    struct endpoint_address address;
    uint8_t prefix_length; /* of the GID's subnet, as of an IPv6 address; 0 if it is unknown */
    uint32_t gbit;         /* the port's rate */
    uint32_t seed;         /* of its source */
    uint32_t source_key, target_key;
    uint64_t source, target;
};

enum trouble {
    NO_TROUBLE,
    UNANSWERED,  /* the look-up of the partner timed out */
    UNREACHABLE, /* the look-up found no route */
    RETRIES,     /* a request was never acknowledged */
    REFUSED,     /* any other error */
    BAD_BYTES,   /* this and the next end the process, so the conductor sets them */
    ENDED,
};

/* Of one end, since the trial was opened. */
struct progress {
    enum trouble trouble;
    uint32_t largest; /* the largest write that completed */
    uint32_t stuck;   /* the size of the write that did not, or 0 */
    uint32_t losses;  /* by the port's counters */
    uint32_t mbit, nanoseconds;
};

/* A struct goes as an object with a number for each field. */
struct field {
    const char *name;
    size_t offset, size;
};
extern const struct field order_fields[], card_fields[], progress_fields[];
json_t *pack_fields(const struct field *fields, const void *from);
/* False if one is missing. */
bool unpack_fields(const struct field *fields, const json_t *object, void *to);

#endif
