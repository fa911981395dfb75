#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "server/source/address.h"
#include "server/source/head.h"
#include "server/source/libcurl.h"
#include "server/source/s3.h"
#include "server/text.h"

#define SHA256_OF_NOTHING "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

enum {
    RECEIVE_BUFFER = 64 << 10,
    MAX_OVERHEAD = 128 << 10, /* headers, and a body that is read only to keep the connection */
};

/* Redirects are followed here and not by libcurl, so that each meets the whole policy. */
struct srv_download {
    srv_network *network;
    srv_url url;
    char *location; /* the text of that, after a redirect */
    unsigned redirects;
    bool confides; /* it has been at no other origin than the first */

    struct {
        CURL *easy;
        struct curl_slist *headers;
        bool broken;  /* an option could not be set */
        bool storing; /* the body is the file, and the spool expects it */
        bool connecting;
        bool reading; /* libcurl wants to hear when `socket` can be read */
        curl_socket_t socket;
        srv_address_class refused;
        size_t overhead;
    } round;
};

#define SET(download, option, value) \
    ((download)->round.broken |=     \
     (download)->network->curl.easy_setopt((download)->round.easy, option, value) != CURLE_OK)
#define GET(download, info, out) \
    (download)->network->curl.easy_getinfo((download)->round.easy, info, out)

/* Addresses */

static bool accepts(srv_transfer *transfer, srv_address_class kind)
{
    const srv_source_policy *policy = &transfer->policy;
    const bool operators_own = policy->proxy || transfer->url.scheme == SRV_S3;
    if (operators_own || kind == SRV_ADDRESS_PUBLIC ||
        (kind != SRV_ADDRESS_RESERVED && policy->addresses & kind))
        return transfer->download->round.connecting = true;
    transfer->download->round.refused = kind;
    return false;
}

/* Sees what a name really resolved to, before any packet is sent. */
static curl_socket_t open_socket(void *user, curlsocktype purpose, struct curl_sockaddr *address)
{
    (void)purpose;
    return accepts(user, srv_classify_address(&address->addr))
               ? socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol)
               : CURL_SOCKET_BAD;
}

/* A connection that is reused may have been opened under another policy. */
// NOLINTNEXTLINE(readability-non-const-parameter): the type is libcurl's
static int check_connection(void *user, char *peer, char *own, int peer_port, int own_port)
{
    (void)own;
    (void)peer_port;
    (void)own_port;
    return accepts(user, srv_classify_text(peer)) ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
}

/* Pausing. libcurl 8.5 still asks for a paused download's socket, and if told of data reads it all
 * into a buffer of its own, outside the memory budget. So it is not told. */

int srv_download_note_socket(srv_transfer *transfer, curl_socket_t socket, int what)
{
    srv_download *download = transfer->download;
    if (what == CURL_POLL_IN || socket == download->round.socket) {
        download->round.reading = what == CURL_POLL_IN;
        download->round.socket = socket;
    }
    return what == CURL_POLL_IN && transfer->waiting_since ? CURL_POLL_NONE : what;
}

static void watch_for(const srv_download *download, int what)
{
    if (download->round.reading)
        srv_network_watch(download->network, download->round.socket, what);
}

/* Receiving */

static unsigned status_of(const srv_download *download)
{
    long status = 0;
    GET(download, CURLINFO_RESPONSE_CODE, &status);
    return (unsigned)status;
}

static bool brings_the_file(unsigned status)
{
    return status == MHD_HTTP_OK || status == MHD_HTTP_NON_AUTHORITATIVE_INFORMATION;
}

static size_t take_overhead(srv_download *download, size_t size)
{
    return (download->round.overhead += size) <= MAX_OVERHEAD ? size : 0;
}

static size_t take_header(char *line, size_t one, size_t size, void *user)
{
    srv_transfer *transfer = user;
    (void)one;
    if (!transfer->download->round.storing)
        srv_source_note_header(&transfer->source, (img_text){ line, size });
    return take_overhead(transfer->download, size);
}

/* Nothing is ever decompressed: libcurl would buffer the output, unbounded, during a pause. */
static bool begin_storing(srv_transfer *transfer)
{
    srv_download *download = transfer->download;
    if (srv_source_is_compressed(&transfer->source))
        return srv_transfer_fail(transfer, SRV_SOURCE_UNREACHABLE,
                                 "%s sent the source with Content-Encoding: %s, unasked",
                                 download->url.host, transfer->source.content_encoding);
    curl_off_t size = -1;
    GET(download, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &size);
    return download->round.storing = size < 0 || srv_transfer_expect(transfer, size);
}

static size_t take_piece(char *bytes, size_t one, size_t size, void *user)
{
    srv_transfer *transfer = user;
    srv_download *download = transfer->download;
    (void)one;
    if (!download->round.storing && !brings_the_file(status_of(download)))
        return take_overhead(download, size);
    if ((download->round.storing || begin_storing(transfer)) &&
        srv_transfer_append(transfer, (img_span){ (const uint8_t *)bytes, size }))
        return size;
    if (transfer->source.failure)
        return 0;
    srv_transfer_wait(transfer);
    watch_for(download, CURL_POLL_NONE);
    return CURL_WRITEFUNC_PAUSE;
}

/* Asking */

static void add_header(srv_download *download, const char *name, const char *value)
{
    char *line;
    if (asprintf(&line, "%s: %s", name, value) < 0) {
        download->round.broken = true;
        return;
    }
    struct curl_slist *list = download->network->curl.slist_append(download->round.headers, line);
    if (list)
        download->round.headers = list;
    download->round.broken |= !list;
    free(line);
}

static bool is_condition(const char *name)
{
    return strcasecmp(name, MHD_HTTP_HEADER_IF_NONE_MATCH) == 0 ||
           strcasecmp(name, MHD_HTTP_HEADER_IF_MODIFIED_SINCE) == 0;
}

static void add_callers_headers(srv_transfer *transfer)
{
    for (srv_header_place each = { 0 }; srv_reply_next_header(&transfer->headers, &each);) {
        if (transfer->download->confides || is_condition(each.name))
            add_header(transfer->download, each.name, each.value);
    }
}

/* libcurl 8.14 will not sign with CURLOPT_PATH_AS_IS, so it drops a key's "./". A key with ".." has
 * been refused. */
static void sign_for_s3(srv_download *download, const srv_s3 *s3)
{
    if (!s3->access_key || !s3->secret_key)
        return;
    char provider[96];
    snprintf(provider, sizeof provider, "aws:amz:%.64s:s3", srv_s3_region(s3));
    SET(download, CURLOPT_AWS_SIGV4, provider);
    SET(download, CURLOPT_USERNAME, s3->access_key);
    SET(download, CURLOPT_PASSWORD, s3->secret_key);
    add_header(download, "x-amz-content-sha256", SHA256_OF_NOTHING);
    if (s3->session_token)
        add_header(download, "x-amz-security-token", s3->session_token);
}

static void set_trust(srv_download *download, const char *ca_file)
{
    char *bundle = NULL;
#if CURL_AT_LEAST_VERSION(7, 84, 0)
    GET(download, CURLINFO_CAINFO, &bundle);
#endif
    if (ca_file)
        SET(download, CURLOPT_CAINFO, ca_file);
    /* Given a folder as well, libcurl parses the whole bundle again for every connection. */
    if (ca_file || bundle)
        SET(download, CURLOPT_CAPATH, (char *)NULL);
}

static void set_options(srv_transfer *transfer)
{
    srv_download *download = transfer->download;
    const srv_source_policy *policy = &transfer->policy;
#if CURL_AT_LEAST_VERSION(7, 85, 0)
    SET(download, CURLOPT_PROTOCOLS_STR, "http,https");
#else
    SET(download, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    SET(download, CURLOPT_QUICK_EXIT, 1L); /* or stopping would wait for a slow name look-up */
#endif
    /* An HTTP/2 stream that is paused goes on filling a buffer, outside the memory budget. */
    SET(download, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    /* Or libcurl 7.88 undoes a Transfer-Encoding that was never asked for. */
    SET(download, CURLOPT_HTTP_CONTENT_DECODING, 0L);
    /* A silent address has half of this before the host's next is tried. Our deadline is first. */
    SET(download, CURLOPT_CONNECTTIMEOUT_MS, (long)(1000 * IMG_MIN(policy->timeout, 86400)) + 100);
    SET(download, CURLOPT_PROXY, policy->proxy ? policy->proxy : "");
    SET(download, CURLOPT_NOPROXY, "");
    SET(download, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    SET(download, CURLOPT_NOSIGNAL, 1L);
    SET(download, CURLOPT_TCP_KEEPALIVE, 1L);
    SET(download, CURLOPT_BUFFERSIZE, (long)RECEIVE_BUFFER);
    SET(download, CURLOPT_USERAGENT, policy->user_agent);
    SET(download, CURLOPT_HTTPHEADER, download->round.headers);
    SET(download, CURLOPT_PRIVATE, transfer);
    SET(download, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    SET(download, CURLOPT_OPENSOCKETDATA, transfer);
    SET(download, CURLOPT_PREREQFUNCTION, check_connection);
    SET(download, CURLOPT_PREREQDATA, transfer);
    SET(download, CURLOPT_HEADERFUNCTION, take_header);
    SET(download, CURLOPT_HEADERDATA, transfer);
    SET(download, CURLOPT_WRITEFUNCTION, take_piece);
    SET(download, CURLOPT_WRITEDATA, transfer);
    set_trust(download, policy->ca_file);
}

static void begin_round(srv_transfer *transfer)
{
    srv_download *download = transfer->download;
    const srv_network *network = download->network;
    const bool s3 = download->url.scheme == SRV_S3;
    char *url = s3 ? srv_s3_locate(&transfer->policy.s3, &download->url)
                   : srv_text_written_by(srv_url_write, &download->url);
    download->round.easy = url ? network->curl.easy_init() : NULL;
    if (download->round.easy) {
        SET(download, CURLOPT_URL, url);
        add_callers_headers(transfer);
        if (s3)
            sign_for_s3(download, &transfer->policy.s3);
        else
            add_header(download, MHD_HTTP_HEADER_ACCEPT_ENCODING, "identity");
        set_options(transfer);
    }
    free(url);
    if (!download->round.easy || download->round.broken ||
        network->curl.multi_add_handle(network->multi, download->round.easy) != CURLM_OK)
        srv_transfer_fail(transfer, SRV_SOURCE_BUSY,
                          "libcurl cannot start the download: it lacks memory, or is too old");
}

static void end_round(srv_download *download)
{
    const srv_network *network = download->network;
    if (download->round.easy) {
        network->curl.multi_remove_handle(network->multi, download->round.easy);
        network->curl.easy_cleanup(download->round.easy);
    }
    network->curl.slist_free_all(download->round.headers);
    memset(&download->round, 0, sizeof download->round);
}

void srv_download_start(srv_network *network, srv_transfer *transfer)
{
    if (!(transfer->download = malloc(sizeof *transfer->download))) {
        srv_transfer_fail(transfer, SRV_SOURCE_BUSY, "there is no memory for a download");
        return;
    }
    *transfer->download =
        (srv_download){ network, transfer->url, .confides = transfer->url.scheme != SRV_S3 };
    begin_round(transfer);
}

void srv_download_go_on(srv_transfer *transfer)
{
    const srv_download *download = transfer->download;
    watch_for(download, CURL_POLL_IN);
    const CURLcode code = download->network->curl.easy_pause(download->round.easy, CURLPAUSE_CONT);
    if (code != CURLE_OK)
        srv_download_conclude(transfer, code);
}

void srv_download_stop(srv_transfer *transfer)
{
    srv_download *download = transfer->download;
    if (!download)
        return;
    end_round(download);
    free(download->location);
    free(download);
    transfer->download = NULL;
}

/* Concluding */

static bool may_follow(srv_transfer *transfer, srv_url *next, const char *location)
{
    const srv_download *download = transfer->download;
    if (download->redirects >= transfer->policy.max_redirects)
        return srv_transfer_fail(transfer, SRV_SOURCE_TOO_MANY_REDIRECTS,
                                 "the source redirects more than source-max-redirects, which is %u",
                                 transfer->policy.max_redirects);
    if (!location || !srv_url_read(next, location) ||
        (next->scheme != SRV_HTTP && next->scheme != SRV_HTTPS))
        return srv_transfer_fail(transfer, SRV_SOURCE_UNREACHABLE,
                                 "%s redirects to what is not an HTTP or HTTPS URL",
                                 download->url.host);
    return srv_transfer_admit(transfer, next, location);
}

static void follow(srv_transfer *transfer)
{
    srv_download *download = transfer->download;
    char *given = NULL;
    GET(download, CURLINFO_REDIRECT_URL, &given);
    char *location = given ? strdup(given) : NULL;
    srv_url next = { 0 };
    if (!may_follow(transfer, &next, location)) {
        free(location);
        return;
    }
    end_round(download);
    download->confides &= srv_url_may_confide(&download->url, &next);
    download->url = next;
    free(download->location);
    download->location = location;
    download->redirects++;
    begin_round(transfer);
}

static bool is_redirect(unsigned status)
{
    return (status >= MHD_HTTP_MOVED_PERMANENTLY && status <= MHD_HTTP_SEE_OTHER) ||
           status == MHD_HTTP_TEMPORARY_REDIRECT || status == MHD_HTTP_PERMANENT_REDIRECT;
}

static void judge_status(srv_transfer *transfer, unsigned status)
{
    const srv_url *url = &transfer->download->url;
    const bool asked = srv_reply_header(&transfer->headers, MHD_HTTP_HEADER_IF_NONE_MATCH) ||
                       srv_reply_header(&transfer->headers, MHD_HTTP_HEADER_IF_MODIFIED_SINCE);
    if (is_redirect(status) && url->scheme != SRV_S3) {
        follow(transfer);
        return;
    }
    transfer->source.status = brings_the_file(status) ? MHD_HTTP_OK : status;
    transfer->downloaded = brings_the_file(status) || (status == MHD_HTTP_NOT_MODIFIED && asked);
    const bool misconfigured = url->scheme == SRV_S3 && status < MHD_HTTP_NOT_FOUND;
    if (!transfer->downloaded)
        srv_transfer_fail(transfer, SRV_SOURCE_BAD_STATUS, "%s answered %u%s", url->host, status,
                          misconfigured ? "; check the key, s3-region and the credentials" : "");
}

static void judge_error(srv_transfer *transfer, CURLcode code)
{
    const srv_download *download = transfer->download;
    const char *host = download->url.host;
    const srv_address_class refused = download->round.refused;
    if (refused && !download->round.connecting)
        srv_transfer_fail(transfer, SRV_SOURCE_ADDRESS_REFUSED, "%s has a %s address, which %s",
                          host, srv_address_class_name(refused),
                          refused == SRV_ADDRESS_RESERVED ? "is never allowed"
                                                          : "is not in source-addresses");
    else if (download->round.overhead > MAX_OVERHEAD)
        srv_transfer_fail(transfer, SRV_SOURCE_UNREACHABLE, "%s sent over %d bytes of headers",
                          host, MAX_OVERHEAD);
    else if (brings_the_file(status_of(download)))
        srv_transfer_fail(transfer, SRV_SOURCE_CUT_SHORT, "%s broke off after %zu bytes", host,
                          transfer->spool.size);
    else
        srv_transfer_fail(
            transfer,
            code == CURLE_OPERATION_TIMEDOUT ? SRV_SOURCE_TIMED_OUT : SRV_SOURCE_UNREACHABLE,
            "cannot fetch from %s: %s%s", host, download->network->curl.easy_strerror(code),
            code == CURLE_PEER_FAILED_VERIFICATION ? "; a private CA goes in source-ca-file" : "");
}

/* What becomes of the body of a redirect or an error does not matter. */
void srv_download_conclude(srv_transfer *transfer, CURLcode code)
{
    const unsigned status = status_of(transfer->download);
    if (transfer->waiting_since) /* so a piece of it was never stored */
        srv_transfer_fail(
            transfer, SRV_SOURCE_BUSY,
            "the download ended while it waited for memory; try again, or raise memory");
    if (transfer->source.failure)
        return;
    if (code == CURLE_OK || status >= MHD_HTTP_MULTIPLE_CHOICES)
        judge_status(transfer, status);
    else
        judge_error(transfer, code);
}
