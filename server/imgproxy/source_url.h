/* From the source that a URL names to the one that is fetched. */
#ifndef SRV_IMGPROXY_SOURCE_URL_H
#define SRV_IMGPROXY_SOURCE_URL_H

/* `replacements` is "PATTERN=TEXT;...". Each in turn replaces a start that matches its pattern, in
 * which "*" is any run without "/"; "${N}" in the text is the Nth such run. Then `base` goes in
 * front, unless it is there. Either may be NULL. Free the result; NULL when out of memory. */
char *srv_imgproxy_source_url(const char *named, const char *replacements, const char *base);

#endif
