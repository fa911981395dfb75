/* Whatever headers an origin sends, those kept can be passed on, and give a sane lifetime. */
#include <stdlib.h>
#include <string.h>

#include "server/cache/freshness.h"
#include "server/source/head.h"
#include "tests/fuzz/target.h"

void test_fuzz_seed(void)
{
    test_fuzz_add_text("HTTP/1.1 200 OK\r\nETag: W/\"a,b\"\r\nAge: 7\r\nContent-Encoding: gzip\r\n"
                       "Cache-Control: s-maxage=\"5\", max-age=9\r\nCache-Control: no-cache\r\n");
    test_fuzz_add_text("Expires: Sun, 06 Nov 1994 08:49:37 GMT\nContent-Type: image/png\n"
                       "Last-Modified: Tue, 29 Feb 2028 23:59:59 GMT\nCache-Control: private\n");
}

void test_fuzz_one(img_span input)
{
    srv_source source = { 0 };
    while (input.size) {
        char *line = test_fuzz_line(&input);
        srv_source_note_header(&source, (img_text){ line, strlen(line) });
        srv_is_unmodified((srv_validators){ line, NULL }, (srv_validators){ source.etag, NULL });
        free(line);
    }
    const char *const kept[] = { source.etag, source.last_modified, source.cache_control,
                                 source.expires, source.content_type };
    for (size_t i = 0; i < IMG_COUNT(kept); i++)
        require(strlen(kept[i]) < SRV_SOURCE_HEADER_SIZE && !strpbrk(kept[i], "\r\n"));
    require(!srv_source_is_compressed(&source) || *source.content_encoding);

    const srv_lifetime lifetime =
        srv_lifetime_of(source.cache_control, source.expires, source.age, 700000000);
    require(lifetime.seconds >= 0 &&
            (!lifetime.seconds || (lifetime.stated && !lifetime.forbidden)));

    int64_t seconds, again;
    if (srv_date_read(source.last_modified, &seconds) &&
        srv_date_read(srv_date_of(seconds).text, &again))
        require(again == seconds);
}
