/* imgproxy's routes. A request goes through these files:
 *
 *     imgproxy ──> call, options ──> image ──> sizes, recipe ──> headers
 *     (routes)     (URL to order)   (fetch,    (order to recipe)
 *                                    probe, run)
 */
#ifndef SRV_IMGPROXY_H
#define SRV_IMGPROXY_H

#include "server/imgproxy/settings.h"
#include "server/request.h"

typedef struct {
    srv_api api;
    srv_imgproxy_settings settings;
} srv_imgproxy;

/* See srv_imgproxy_settings_read. Destroy it through its `api`, once the server has stopped. */
img_status srv_imgproxy_create(srv_imgproxy **out, char *const *environment, img_error *);
void srv_imgproxy_destroy(srv_api *);

static inline const srv_imgproxy_settings *srv_imgproxy_settings_of(const srv_api *api)
{
    return &((const srv_imgproxy *)api)->settings;
}

#endif
