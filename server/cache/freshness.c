#include "server/cache/freshness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "server/text.h"

/* strftime and strptime would follow the locale. */
static const char days[] = "SunMonTueWedThuFriSat",
                  months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";

srv_date srv_date_of(int64_t seconds)
{
    const time_t time = seconds;
    struct tm parts;
    srv_date date = { "" };
    if (gmtime_r(&time, &parts))
        snprintf(date.text, sizeof date.text, "%.3s, %02d %.3s %04d %02d:%02d:%02d GMT",
                 days + 3L * parts.tm_wday, parts.tm_mday, months + 3L * parts.tm_mon,
                 parts.tm_year + 1900, parts.tm_hour, parts.tm_min, parts.tm_sec);
    return date;
}

static int number_at(const char *digits)
{
    return (int)strtol(digits, NULL, 10);
}

bool srv_date_read(const char *text, int64_t *seconds)
{
    static const char form[] = "..., 00 ... 0000 00:00:00 GMT";
    for (size_t i = 0; i < sizeof form; i++) {
        const bool digit = text[i] >= '0' && text[i] <= '9';
        if (form[i] == '0' ? !digit : form[i] == '.' ? !text[i] : text[i] != form[i])
            return false;
    }
    struct tm parts = { .tm_mday = number_at(text + 5),
                        .tm_year = number_at(text + 12) - 1900,
                        .tm_hour = number_at(text + 17),
                        .tm_min = number_at(text + 20),
                        .tm_sec = number_at(text + 23) };
    while (memcmp(months + 3L * parts.tm_mon, text + 8, 3) != 0) {
        if (++parts.tm_mon == 12)
            return false;
    }
    *seconds = timegm(&parts);
    return true;
}

static const char *without_weakness(const char *etag)
{
    return strncmp(etag, "W/", 2) == 0 ? etag + 2 : etag;
}

/* A comma inside quotes belongs to its tag. */
static bool lists_etag(const char *list, const char *etag)
{
    etag = without_weakness(etag);
    while (*(list += strspn(list, ", \t"))) {
        list = without_weakness(list);
        const char *quote = *list == '"' ? strchr(list + 1, '"') : NULL;
        const size_t length = quote ? (size_t)(quote + 1 - list) : strcspn(list, ", \t");
        if ((length == 1 && *list == '*') ||
            (length && length == strlen(etag) && memcmp(list, etag, length) == 0))
            return true;
        list += length;
    }
    return false;
}

bool srv_is_unmodified(srv_validators held, srv_validators current)
{
    if (held.etag)
        return lists_etag(held.etag, current.etag ? current.etag : "");
    int64_t seen, modified;
    return held.date && current.date && srv_date_read(held.date, &seen) &&
           srv_date_read(current.date, &modified) && modified <= seen;
}

/* Nonsense counts as 0, and too much as 2^31, as RFC 9111 has it. */
static int64_t seconds_at(const char *text)
{
    const long long seconds = strtoll(text + (*text == '"'), NULL, 10);
    return seconds < 0 ? 0 : IMG_MIN(seconds, 1LL << 31);
}

srv_lifetime srv_lifetime_of(const char *cache_control, const char *expires, const char *age,
                             int64_t now)
{
    int64_t own = -1, shared = -1, end;
    bool stale = false, forbidden = false;
    for (img_text rest = img_text_of(cache_control ? cache_control : ""); rest.size;) {
        img_text directive = img_list_take(&rest);
        forbidden |= srv_text_skip(&directive, "no-store") || srv_text_skip(&directive, "private");
        stale |= srv_text_skip(&directive, "no-cache");
        if (srv_text_skip(&directive, "max-age="))
            own = seconds_at(directive.data);
        else if (srv_text_skip(&directive, "s-maxage="))
            shared = seconds_at(directive.data);
    }
    int64_t seconds = 0;
    if (shared >= 0 || own >= 0)
        seconds = (shared >= 0 ? shared : own) - seconds_at(age ? age : "");
    else if (expires && srv_date_read(expires, &end))
        seconds = end - now;
    return (srv_lifetime){ forbidden || stale || shared >= 0 || own >= 0 || (expires && *expires),
                           forbidden, forbidden || stale ? 0 : IMG_MAX(seconds, 0) };
}
