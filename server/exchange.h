/* The life of one request on its HTTP thread: headers, body, a wait for other threads, the reply.
 * These are libmicrohttpd's URI logger, access handler and completion callback, for an srv_service.
 */
#ifndef SRV_EXCHANGE_H
#define SRV_EXCHANGE_H

#include <microhttpd.h>

void *srv_exchange_open(void *user, const char *target, struct MHD_Connection *);
enum MHD_Result srv_exchange_step(void *service, struct MHD_Connection *, const char *path,
                                  const char *method, const char *version, const char *piece,
                                  size_t *piece_size, void **state);
void srv_exchange_close(void *service, struct MHD_Connection *, void **state,
                        enum MHD_RequestTerminationCode);

/* MHD_OPTION_NOTIFY_CONNECTION, for an srv_gate. */
void srv_exchange_connection(void *gate, struct MHD_Connection *, void **client,
                             enum MHD_ConnectionNotificationCode);

#endif
