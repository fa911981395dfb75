/* `imgcl health`, against real servers and against stand-ins that answer badly. */
#include <arpa/inet.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/cli/sandbox.h"

static void finds_the_server_by_file_or_by_setting(void **state)
{
    run(*state, 1, "no answer from 127.0.0.1:",
        "set -e; \"$IMGCL\" serve --listen 127.0.0.1:0 --address-file at & server=$!;"
        "trap 'kill -9 $server 2>/dev/null || true' EXIT;"
        "until imgcl health --address-file at 2>/dev/null; do"
        "  kill -0 $server; ((SECONDS < 240)); sleep 0.1; done;"
        "port=$(cut -d: -f2 at);"
        "for at in $port :$port [::]:$port localhost:$port; do imgcl health --listen $at; done;"
        "IMGCL_ADDRESS_FILE=at imgcl health --listen unused;"
        "kill $server; wait $server; imgcl health --address-file at");
}

static void says_what_is_wrong_with_its_settings(void **state)
{
    run(*state, 1, "cannot read address-file at", "imgcl health --address-file at");
    run(*state, 1, "holds no address", "touch at; imgcl health --address-file at");
    run(*state, 1, "holds no address", "echo words >at; imgcl health --address-file at");
    run(*state, 2, "listen cannot be", "imgcl health --listen words");
}

static void assert_unhealthy(sandbox *box, const char *reply, const char *says)
{
    struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    socklen_t size = sizeof address;
    const int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const struct timeval patience = { .tv_sec = 120 };
    require(setsockopt(listener, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) == 0);
    require(bind(listener, (struct sockaddr *)&address, size) == 0 && listen(listener, 1) == 0);
    require(getsockname(listener, (struct sockaddr *)&address, &size) == 0);

    char text[64];
    snprintf(text, sizeof text, "imgcl health --listen %d", ntohs(address.sin_port));
    start(box, text);
    const int client = accept(listener, NULL, NULL);
    require(recv(client, text, sizeof text, 0) > 0);
    assert_int_equal(send(client, reply, strlen(reply), MSG_NOSIGNAL), strlen(reply));
    close(client);
    close(listener);
    assert_int_equal(finish(box), 1);
    assert_contains(box->err, says);
}

static void only_200_is_healthy(void **state)
{
    assert_unhealthy(*state, "HTTP/1.1 503 Service Unavailable\r\n\r\n", "warming up or draining");
    assert_unhealthy(*state, "HTTP/1.1 404 Not Found\r\n\r\n", "does not answer as imgcl");
    assert_unhealthy(*state, "", "does not answer as imgcl");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        sandboxed(finds_the_server_by_file_or_by_setting),
        sandboxed(says_what_is_wrong_with_its_settings),
        sandboxed(only_200_is_healthy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
