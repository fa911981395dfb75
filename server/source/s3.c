#include "server/source/s3.h"

#include <stdlib.h>
#include <string.h>

#include "server/text.h"

static void fill(const char **setting, const char *variable)
{
    const char *value = getenv(variable);
    if (!*setting && value && *value)
        *setting = value;
}

void srv_s3_read_environment(srv_s3 *s3)
{
    fill(&s3->endpoint, "AWS_ENDPOINT_URL_S3");
    fill(&s3->endpoint, "AWS_ENDPOINT_URL");
    fill(&s3->region, "AWS_REGION");
    fill(&s3->region, "AWS_DEFAULT_REGION");
    if (s3->access_key)
        return;
    fill(&s3->access_key, "AWS_ACCESS_KEY_ID");
    fill(&s3->secret_key, "AWS_SECRET_ACCESS_KEY");
    fill(&s3->session_token, "AWS_SESSION_TOKEN");
}

const char *srv_s3_region(const srv_s3 *s3)
{
    return s3->region ? s3->region : "us-east-1";
}

typedef struct {
    const srv_s3 *s3;
    const srv_url *object;
} location;

/* Amazon's certificates cover one label, so only a plain bucket can be part of the host. */
static void write_bucket(FILE *out, const srv_s3 *s3, const char *bucket)
{
    const char *region = srv_s3_region(s3), *china = strncmp(region, "cn-", 3) == 0 ? ".cn" : "";
    if (s3->endpoint) {
        const size_t length = strlen(s3->endpoint);
        fprintf(out, "%s%s%s/", s3->endpoint, length && s3->endpoint[length - 1] == '/' ? "" : "/",
                bucket);
    } else if (bucket[strspn(bucket, "abcdefghijklmnopqrstuvwxyz0123456789-")]) {
        fprintf(out, "https://s3.%s.amazonaws.com%s/%s/", region, china, bucket);
    } else {
        fprintf(out, "https://%s.s3.%s.amazonaws.com%s/", bucket, region, china);
    }
}

static void write_location(FILE *out, void *user)
{
    const location *place = user;
    const char *key = place->object->path;
    const size_t length = strcspn(key, place->s3->versions ? "?" : "");
    write_bucket(out, place->s3, place->object->host);
    srv_write_escaped(out, key, length, "/");
    if (key[length] && key[length + 1]) {
        fputs("?versionId=", out);
        srv_write_escaped(out, key + length + 1, strlen(key + length + 1), "");
    }
}

char *srv_s3_locate(const srv_s3 *s3, const srv_url *object)
{
    return srv_text_written_by(write_location, &(location){ s3, object });
}
