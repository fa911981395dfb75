/* For a build without libcurl. No network is ever made, so nothing is ever downloaded. */
#include "server/source/network.h"

img_status srv_network_create(srv_network **out, int wake, img_error *error)
{
    (void)wake;
    *out = NULL;
    return img_fail(error, IMG_UNSUPPORTED,
                    "HTTP and S3 sources need libcurl, and this imgcl was built without it");
}

void srv_network_destroy(srv_network **network)
{
    (void)network;
}

bool srv_network_turn(srv_network *network, int most_ms)
{
    (void)network;
    (void)most_ms;
    return false;
}

void srv_download_start(srv_network *network, srv_transfer *transfer)
{
    (void)network;
    (void)transfer;
}

void srv_download_go_on(srv_transfer *transfer)
{
    (void)transfer;
}

void srv_download_stop(srv_transfer *transfer)
{
    (void)transfer;
}
