/* Signed URLs of the native route. The signature is of the target as it is sent, less its
 * "signature" parameter and one "&". */
#ifndef SRV_SOURCE_KEYRING_H
#define SRV_SOURCE_KEYRING_H

#include "imaging/error.h"
#include "imaging/image.h"

typedef struct srv_keyring srv_keyring;

enum { SRV_LEAST_KEY_LENGTH = 16 };

/* `keys` has commas between them. A short one is IMG_BAD_OPTION. */
img_status srv_keyring_create(srv_keyring **out, const char *keys, img_error *);
void srv_keyring_destroy(srv_keyring **);

typedef enum { SRV_UNSIGNED, SRV_FORGED, SRV_SIGNED } srv_verdict;

srv_verdict srv_keyring_judge(const srv_keyring *, const char *target); /* any key will do */

#endif
