/* TLS for a test's own server. */
#ifndef TEST_CERTIFICATE_H
#define TEST_CERTIFICATE_H

#include <openssl/ssl.h>

/* Makes a CA, writes its certificate to `ca_file`, and has it certify 127.0.0.1. */
SSL_CTX *certificate_for_loopback(const char *ca_file);

#endif
