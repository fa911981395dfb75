/* Replies, made on any thread and sent later. None copies its body. */
#ifndef SRV_REPLY_H
#define SRV_REPLY_H

#include <jansson.h>
#include <microhttpd.h>
#include <stdatomic.h>

#include "imaging/image.h"

/* Read-only, and shared by the replies that have it. */
typedef struct {
    atomic_uint references;
    void (*release)(void *owner);
    void *owner;
    size_t size;
    unsigned count;
    struct MHD_IoVec pieces[];
} srv_body;

typedef struct {
    unsigned status; /* 0 until there is a reply */
    bool broken;     /* memory ran out, and the connection is then closed */
    srv_body *body;  /* may be NULL */
    char *headers;   /* names and values by turns, each ended by a NUL */
    size_t headers_size;
} srv_reply;

/* Each takes its last argument. The text is from malloc; it and the JSON may be NULL for lack of
 * memory. */
srv_reply srv_reply_text(unsigned status, const char *media_type, char *text);
srv_reply srv_reply_json(unsigned status, const char *media_type, json_t *);

/* These are a 200. `release`, which may be NULL, gets `owner` when the bytes are needed no more. */
srv_reply srv_reply_bytes(const char *media_type, img_span, void (*release)(void *), void *owner);
srv_reply srv_reply_pieces(const char *media_type, const struct MHD_IoVec *, unsigned count,
                           void (*release)(void *), void *owner);

/* A value that is empty, or holds a line break, is left out. */
void srv_reply_add_header(srv_reply *, const char *name, const char *value);
void srv_reply_add_number(srv_reply *, const char *name, uint64_t value);
const char *srv_reply_header(const srv_reply *, const char *name); /* the first, or NULL */
void srv_reply_remove_header(srv_reply *, const char *name);

typedef struct {
    const char *name, *value;
    size_t end;
} srv_header_place;

bool srv_reply_next_header(const srv_reply *, srv_header_place *); /* start from zero */

srv_reply srv_reply_share(const srv_reply *); /* the same body, and a copy of the headers */
void srv_reply_clear(srv_reply *);

/* Only for the access handler. The reply may be cleared at once. */
enum MHD_Result srv_reply_send(const srv_reply *, struct MHD_Connection *);

#endif
