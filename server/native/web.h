/* The web page: web/index.html at /, and the other files of web/ under /web/. */
#ifndef SRV_WEB_H
#define SRV_WEB_H

#include "server/request.h"

/* For a GET of /: replies with the page and returns true, if it is on and the client takes HTML. */
bool srv_web_offer_page(srv_request *);

/* For a GET of anything else: the route of the page's files, if this is one of them. */
const srv_route *srv_web_find(const srv_request *);

#endif
