#include "tests/server/certificate.h"

#include <openssl/x509v3.h>
#include <string.h>

#include "tests/support/support.h"

enum { HOUR = 3600 };

/* It has one extension, and is yet to be signed. With no issuer, it is its own. */
static X509 *draft(const char *name, EVP_PKEY *key, const X509 *issuer, int nid, const char *value)
{
    X509 *made = X509_new();
    X509_EXTENSION *extension = X509V3_EXT_conf_nid(NULL, NULL, nid, value);
    require(made && extension && X509_set_version(made, X509_VERSION_3) &&
            ASN1_INTEGER_set(X509_get_serialNumber(made), issuer ? 2 : 1) &&
            X509_gmtime_adj(X509_getm_notBefore(made), -HOUR) &&
            X509_gmtime_adj(X509_getm_notAfter(made), HOUR) && X509_set_pubkey(made, key) &&
            X509_NAME_add_entry_by_txt(X509_get_subject_name(made), "CN", MBSTRING_ASC,
                                       (const unsigned char *)name, -1, -1, 0) &&
            X509_set_issuer_name(made, X509_get_subject_name(issuer ? issuer : made)) &&
            X509_add_ext(made, extension, -1));
    X509_EXTENSION_free(extension);
    return made;
}

SSL_CTX *certificate_for_loopback(const char *ca_file)
{
    EVP_PKEY *ca_key = EVP_EC_gen("P-256"), *key = EVP_EC_gen("P-256");
    require(ca_key && key);
    X509 *ca = draft(basename(ca_file), ca_key, NULL, NID_basic_constraints, "critical,CA:TRUE");
    X509 *own = draft("test origin", key, ca, NID_subject_alt_name, "IP:127.0.0.1");
    require(X509_sign(ca, ca_key, EVP_sha256()) && X509_sign(own, ca_key, EVP_sha256()));

    BIO *file = BIO_new_file(ca_file, "w");
    require(file && PEM_write_bio_X509(file, ca));
    BIO_free(file);
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());
    require(context && SSL_CTX_use_certificate(context, own) &&
            SSL_CTX_use_PrivateKey(context, key));
    X509_free(own);
    X509_free(ca);
    EVP_PKEY_free(key);
    EVP_PKEY_free(ca_key);
    return context;
}
