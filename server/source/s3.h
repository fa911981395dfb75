/* Where an S3 object is. */
#ifndef SRV_SOURCE_S3_H
#define SRV_SOURCE_S3_H

#include "server/source/policy.h"
#include "server/source/url.h"

const char *srv_s3_region(const srv_s3 *);

/* Its HTTP URL, in the form that SigV4 signs, to free. NULL when out of memory. */
char *srv_s3_locate(const srv_s3 *, const srv_url *object);

#endif
