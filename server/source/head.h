/* The headers of an origin's reply. */
#ifndef SRV_SOURCE_HEAD_H
#define SRV_SOURCE_HEAD_H

#include "imaging/options/values.h"
#include "server/source/source.h"

/* Takes one line, with its line break or without. A status line forgets those before it. Only
 * printable ASCII is kept, since the values may be passed on. */
void srv_source_note_header(srv_source *, img_text line);

bool srv_source_is_compressed(const srv_source *);

#endif
