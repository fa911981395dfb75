#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "server/cache/freshness.h"
#include "tests/server/sourced.h"

#define THEN "Sun, 06 Nov 1994 08:49:37 GMT"
#define LATER "Sun, 06 Nov 1994 08:50:37 GMT"
#define WAITING "imgcl_cache_requests_waiting"

enum { THEN_SECONDS = 784111777, FOLLOWERS = 4 };

static void lifetimes_are_read_as_a_shared_cache_must(void **state)
{
    (void)state;
    static const struct {
        const char *control, *expires, *age;
        srv_lifetime wanted;
    } cases[] = {
        { NULL, NULL, NULL, { 0 } },
        { "public", "", "", { 0 } },
        { "public, Max-Age=100", LATER, "30", { true, false, 70 } },
        { "s-maxage=\"5\",max-age=100", NULL, NULL, { true, false, 5 } },
        { "max-age=100", NULL, "101", { true, false, 0 } },
        { "max-age=-1", NULL, NULL, { true, false, 0 } },
        { "max-age=99999999999999999999", NULL, NULL, { true, false, 1LL << 31 } },
        { "max-age=100, no-cache", NULL, NULL, { true, false, 0 } },
        { "private, max-age=100", NULL, NULL, { true, true, 0 } },
        { "no-store", LATER, NULL, { true, true, 0 } },
        { "", LATER, NULL, { true, false, 60 } },
        { "", "0", NULL, { true, false, 0 } },
    };
    for (size_t i = 0; i < IMG_COUNT(cases); i++) {
        const srv_lifetime wanted = cases[i].wanted;
        const srv_lifetime got =
            srv_lifetime_of(cases[i].control, cases[i].expires, cases[i].age, THEN_SECONDS);
        if (got.stated != wanted.stated || got.forbidden != wanted.forbidden ||
            got.seconds != wanted.seconds)
            fail_msg("case %zu gives %lld s", i, (long long)got.seconds);
    }
}

static void a_tag_decides_before_a_date(void **state)
{
    (void)state;
    static const struct {
        srv_validators held;
        bool unmodified;
    } cases[] = {
        { { "\"a,b\"", NULL }, true },
        { { "\"x\" ,W/\"a,b\"", NULL }, true },
        { { "*", NULL }, true },
        { { "\"a\"", LATER }, false },
        { { "\"a,b", NULL }, false },
        { { "\"x,*\"", NULL }, false },
        { { NULL, THEN }, true },
        { { NULL, LATER }, true },
        { { NULL, "Sun, 06 Nov 1994 08:49:36 GMT" }, false },
        { { NULL, "today" }, false },
        { { NULL, NULL }, false },
    };
    for (size_t i = 0; i < IMG_COUNT(cases); i++) {
        if (srv_is_unmodified(cases[i].held, (srv_validators){ "\"a,b\"", THEN }) !=
            cases[i].unmodified)
            fail_msg("case %zu", i);
    }
}

static void put(srv_store *store, uint8_t key, size_t size, double now)
{
    uint8_t *bytes = malloc(size);
    require(bytes);
    memset(bytes, key, size);
    srv_reply reply = srv_reply_bytes("a/b", (img_span){ bytes, size }, free, bytes);
    srv_store_put(store, &(srv_digest){ { [20] = key } }, &reply, now, 10);
    srv_reply_clear(&reply);
}

static srv_reply take(srv_store *store, uint8_t key, double now)
{
    srv_reply reply = { 0 };
    double age;
    srv_store_get(store, &(srv_digest){ { [20] = key } }, now, &reply, &age);
    return reply;
}

static bool has(srv_store *store, uint8_t key, double now)
{
    srv_reply reply = take(store, key, now);
    const bool found = reply.body && *(const uint8_t *)reply.body->pieces->iov_base == key;
    srv_reply_clear(&reply);
    return found;
}

/* The keys share a bucket. Four replies fit. */
static void the_store_drops_the_least_recently_used_and_the_stale(void **state)
{
    (void)state;
    srv_store *store = srv_store_create(100000);
    for (uint8_t key = 1; key <= 4; key++)
        put(store, key, 24000, key);
    assert_true(has(store, 1, 5));
    put(store, 5, 24000, 5);
    put(store, 6, 26000, 5);
    assert_true(has(store, 1, 5) && !has(store, 2, 5) && has(store, 3, 5) && !has(store, 6, 5));
    assert_true(!has(store, 1, 11) && has(store, 3, 11));
    put(store, 3, 100, 11);
    assert_true(has(store, 3, 20) && has(store, 4, 11) && has(store, 5, 11));
    const srv_store_stats stats = srv_store_get_stats(store);
    assert_true(stats.entries == 3 && stats.evictions == 1 && stats.bytes_peak <= 100000);
    srv_store_destroy(&store);
}

static void a_reply_that_is_being_sent_still_counts(void **state)
{
    (void)state;
    srv_store *store = srv_store_create(100000);
    srv_reply sending[4];
    for (uint8_t key = 0; key < 4; key++) {
        put(store, key, 24000, 0);
        sending[key] = take(store, key, 0);
    }
    put(store, 9, 24000, 0);
    assert_false(has(store, 9, 0));
    for (size_t i = 0; i < 4; i++) {
        assert_int_equal(((const uint8_t *)sending[i].body->pieces->iov_base)[23999], i);
        srv_reply_clear(&sending[i]);
    }
    assert_int_equal(srv_store_get_stats(store).bytes, 0);
    srv_store_destroy(&store);
}

static void a_result_has_an_etag_of_its_bytes(void **state)
{
    sourced *self = sourced_serve(state, (srv_params){ 0 });
    const client_reply local = sourced_get(self, "a.jpg", "");
    const client_reply remote = sourced_get(self, origin_url(self->near, "/a.jpg").text, "");
    const origin_text etag = sourced_header(&local, "ETag");
    assert_string_equal(sourced_header(&remote, "ETag").text, etag.text);
    assert_header(&local, "Cache-Control: max-age=3600");
    assert_body(local, self->base->resized);
    assert_body(remote, self->base->resized);

    char condition[128];
    snprintf(condition, sizeof condition, "If-None-Match: %.100s\r\n", etag.text);
    const int socket = sourced_send(self, "a.jpg", condition);
    const client_reply unmodified = client_read_head(socket);
    assert_int_equal(unmodified.status, 304);
    assert_string_equal(sourced_header(&unmodified, "ETag").text, etag.text);
    assert_header(&unmodified, "Cache-Control: max-age=3600");
    /* No body came with it, or this reply would not parse. */
    client_send_head(socket, "GET /v1/resize?source=a.jpg&width=31", condition);
    const client_reply other = client_read(socket);
    assert_memory_equal(other.head, "HTTP/1.1 200", 12);
    free(other.body);
    assert_int_equal(fixture_metric(self->base, "imgcl_cache_entries"), 0);
}

static void several_outputs_have_a_lasting_etag_too(void **state)
{
    sourced *self = sourced_serve(state, (srv_params){ 0 });
    const client_reply first = sourced_get(self, "a.jpg&format=jpeg,png", "");
    const client_reply second = sourced_get(self, "a.jpg&format=jpeg,png", "");
    assert_string_equal(sourced_header(&first, "ETag").text, sourced_header(&second, "ETag").text);
    assert_body(second, (img_span){ (const uint8_t *)first.body, first.size });
    free(first.body);
}

static void a_boundary_that_an_output_holds_is_not_used(void **state)
{
    static const char source[] = "a.jpg&format=jpeg,png&metadata=all";
    sourced *self = sourced_serve(state, (srv_params){ 0 });
    const client_reply usual = sourced_get(self, source, "");
    const origin_text type = sourced_header(&usual, "Content-Type");
    free(usual.body);

    enum { XMP_SIZE = 200, START = 2 };
    const img_span jpeg = self->base->jpeg;
    char *file = calloc(1, jpeg.size + 2 + XMP_SIZE);
    require(file);
    sprintf(file, "\xff\xd8\xff\xe1%c%chttp://ns.adobe.com/xap/1.0/%c%.100s", 0, XMP_SIZE, 0,
            type.text);
    memcpy(file + START + 2 + XMP_SIZE, jpeg.data + START, jpeg.size - START);
    sourced_write(self, "a.jpg", (img_span){ (const uint8_t *)file, jpeg.size + 2 + XMP_SIZE });
    free(file);

    const client_reply other = sourced_get(self, source, "");
    assert_non_null(memmem(other.body, other.size, type.text, strlen(type.text)));
    assert_string_not_equal(sourced_header(&other, "Content-Type").text, type.text);
    free(other.body);
}

/* How often two requests, one after the other, reach the origin. */
static unsigned fetches_of_two(sourced *self, const char *path, const char *headers,
                               const char *control)
{
    const unsigned before = origin_get_stats(self->near).requests;
    origin_serve(self->near, (origin_page){ path, .headers = headers, .body = self->base->jpeg });
    for (int i = 0; i < 2; i++) {
        const client_reply reply = sourced_get(self, origin_url(self->near, path).text, "");
        assert_string_equal(sourced_header(&reply, "Cache-Control").text, control);
        assert_body(reply, self->base->resized);
    }
    return origin_get_stats(self->near).requests - before;
}

static void the_cache_keeps_what_the_origin_lets_it(void **state)
{
    sourced *self = sourced_serve(state, (srv_params){ .cache.size = MEGABYTE });
    assert_int_equal(fetches_of_two(self, "/1", "", "max-age=3600"), 1);
    assert_int_equal(
        fetches_of_two(self, "/2", "Cache-Control: max-age=900\r\nAge: 20\r\n", "max-age=880"), 1);
    assert_int_equal(fetches_of_two(self, "/3", "Cache-Control: private\r\n", "no-store"), 2);
    assert_int_equal(fetches_of_two(self, "/4", "Expires: " THEN "\r\n", "max-age=0"), 2);

    const client_reply hit = sourced_get(self, origin_url(self->near, "/1").text, "");
    assert_header(&hit, "Cache-Status: imgcl; hit");
    assert_header(&hit, "Image-Width: 30");
    assert_in_range(strtoul(sourced_header(&hit, "Age").text, NULL, 10), 0, 100);
    assert_null(strstr(hit.head, "Server-Timing"));
    assert_body(hit, self->base->resized);
    assert_int_equal(fixture_metric(self->base, "imgcl_cache_requests_total{result=\"hit\""), 3);
    assert_in_range(fixture_metric(self->base, "imgcl_memory_used_bytes{use=\"cache\""),
                    2 * self->base->resized.size, 2 * self->base->resized.size + 2000);
    fixture_await_metric(self->base, "imgcl_memory_used_bytes{use=\"images\"", 0);

    assert_problem(sourced_get(self, "b.jpg", ""), 404, "source_not_found", "");
    sourced_write(self, "b.jpg", self->base->jpeg);
    assert_body(sourced_get(self, "b.jpg", ""), self->base->resized);
}

static void the_settings_bound_the_lifetime(void **state)
{
    sourced *self = sourced_serve(state, (srv_params){ .cache = { MEGABYTE, .ttl = 0.05 },
                                                       .sources = { .has_max_age = true, 77 } });
    assert_int_equal(fetches_of_two(self, "/1", "Cache-Control: no-store\r\n", "no-store"), 2);
    fetches_of_two(self, "/2", "Cache-Control: max-age=5\r\n", "max-age=77");
    poll(NULL, 0, 60);
    assert_true(fetches_of_two(self, "/2", "", "max-age=77") > 0);
}

static void a_reply_that_depends_on_accept_is_kept_apart(void **state)
{
    sourced *self = sourced_serve(state, (srv_params){ .cache.size = MEGABYTE });
    for (int round = 0; round < 2; round++) {
        const client_reply zip = sourced_get(self, "a.jpg", "Accept: application/zip\r\n");
        assert_header(&zip, "Content-Type: application/zip");
        assert_non_null(
            memmem(zip.body, zip.size, self->base->resized.data, self->base->resized.size));
        free(zip.body);
        assert_body(sourced_get(self, "a.jpg", round ? "Accept: image/*\r\n" : ""),
                    self->base->resized);
    }
    assert_int_equal(fixture_metric(self->base, "imgcl_cache_requests_total{result=\"hit\""), 2);
}

/* The first socket is the leader's, and the last the fixture's newest. */
static void gather(sourced *self, origin_page page, int sockets[FOLLOWERS + 1])
{
    page.path = "/held";
    page.pace = ORIGIN_HOLDS_HEAD;
    origin_serve(self->near, page);
    for (size_t i = 0; i <= FOLLOWERS; i++) {
        sockets[i] = sourced_send(self, origin_url(self->near, page.path).text, "");
        origin_await_held(self->near, 1);
    }
    fixture_await_metric(self->base, WAITING, FOLLOWERS);
}

static void identical_requests_in_flight_share_one_answer(void **state)
{
    sourced *self = sourced_serve(state, (srv_params){ 0 });
    int sockets[FOLLOWERS + 1];
    gather(self, (origin_page){ .body = self->base->jpeg }, sockets);
    close(self->base->sockets[--self->base->socket_count]);
    origin_release(self->near);
    for (size_t i = 0; i < FOLLOWERS; i++)
        assert_body(client_read(sockets[i]), self->base->resized);

    gather(self, (origin_page){ .status = 500 }, sockets);
    origin_release(self->near);
    for (size_t i = 0; i <= FOLLOWERS; i++)
        assert_problem(client_read(sockets[i]), 502, "source_status", "500");
    assert_int_equal(origin_get_stats(self->near).requests, 2);
}

static void a_leader_that_leaves_hands_over_to_a_follower(void **state)
{
    sourced *self = sourced_serve(state, (srv_params){ 0 });
    fixture *base = self->base;
    int sockets[FOLLOWERS + 1];
    gather(self, (origin_page){ .body = base->jpeg }, sockets);
    close(sockets[0]);
    base->sockets[0] = base->sockets[--base->socket_count];
    fixture_await_metric(base, "imgcl_cache_requests_total{result=\"miss\"", 2);
    fixture_await_metric(base, WAITING, FOLLOWERS - 1);
    /* The origin may not have the new leader's request yet. */
    struct pollfd answer = { sockets[1], .events = POLLIN };
    for (int tries = 0; tries < 6000 && poll(&answer, 1, 10) == 0; tries++)
        origin_release(self->near);
    for (size_t i = 1; i <= FOLLOWERS; i++)
        assert_body(client_read(sockets[i]), base->resized);
    assert_int_equal(origin_get_stats(self->near).requests, 2);
}

static void coalescing_can_be_turned_off(void **state)
{
    sourced *self = sourced_serve(state, (srv_params){ .cache.no_coalescing = true });
    origin_serve(self->near,
                 (origin_page){ "/held", .body = self->base->jpeg, .pace = ORIGIN_HOLDS_HEAD });
    const origin_text url = origin_url(self->near, "/held");
    const int sockets[] = { sourced_send(self, url.text, ""), sourced_send(self, url.text, "") };
    origin_await_held(self->near, 2);
    origin_release(self->near);
    for (size_t i = 0; i < 2; i++)
        assert_body(client_read(sockets[i]), self->base->resized);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lifetimes_are_read_as_a_shared_cache_must),
        cmocka_unit_test(a_tag_decides_before_a_date),
        cmocka_unit_test(the_store_drops_the_least_recently_used_and_the_stale),
        cmocka_unit_test(a_reply_that_is_being_sent_still_counts),
        sourced_test(a_result_has_an_etag_of_its_bytes),
        sourced_test(several_outputs_have_a_lasting_etag_too),
        sourced_test(a_boundary_that_an_output_holds_is_not_used),
        sourced_test(the_cache_keeps_what_the_origin_lets_it),
        sourced_test(the_settings_bound_the_lifetime),
        sourced_test(a_reply_that_depends_on_accept_is_kept_apart),
        sourced_test(identical_requests_in_flight_share_one_answer),
        sourced_test(a_leader_that_leaves_hands_over_to_a_follower),
        sourced_test(coalescing_can_be_turned_off),
    };
    return cmocka_run_group_tests(tests, sourced_create, sourced_destroy);
}
