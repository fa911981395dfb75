#include "server/http/intake.h"

#include <pthread.h>
#include <stdlib.h>

#include "imaging/image.h"

struct srv_intake {
    pthread_mutex_t lock;
    size_t limit, largest;
    srv_intake_stats stats;
    srv_ticket *line;    /* those that hold memory come first, since finishing frees it */
    srv_ticket *growing; /* those that hold memory and may want more, the oldest first */
};

srv_intake *srv_intake_create(size_t limit, size_t largest)
{
    srv_intake *intake = malloc(sizeof *intake);
    if (intake)
        *intake = (srv_intake){ PTHREAD_MUTEX_INITIALIZER, limit, .largest = largest };
    return intake;
}

void srv_intake_destroy(srv_intake **intake)
{
    if (*intake)
        pthread_mutex_destroy(&(*intake)->lock);
    free(*intake);
    *intake = NULL;
}

size_t srv_intake_largest(const srv_intake *intake)
{
    return intake->largest;
}

srv_intake_stats srv_intake_get_stats(srv_intake *intake)
{
    pthread_mutex_lock(&intake->lock);
    const srv_intake_stats stats = intake->stats;
    pthread_mutex_unlock(&intake->lock);
    return stats;
}

/* The helpers from here to srv_intake_reserve need the lock. */
static bool has_room(const srv_intake *intake, const srv_ticket *ticket)
{
    return ticket->wanted - ticket->held <= intake->limit - intake->stats.bytes;
}

static bool spares_the_oldest(const srv_intake *intake, const srv_ticket *ticket)
{
    const srv_ticket *oldest = intake->growing;
    if (!ticket->grows || !oldest || oldest == ticket)
        return true;
    size_t younger = ticket->wanted - ticket->held;
    for (const srv_ticket *each = oldest->next_growing; each; each = each->next_growing)
        younger += each->held;
    return younger <= intake->limit - intake->largest;
}

static srv_ticket **place_among_growing(srv_intake *intake, const srv_ticket *ticket)
{
    srv_ticket **place = &intake->growing;
    while (*place && *place != ticket)
        place = &(*place)->next_growing;
    return place;
}

static void grant(srv_intake *intake, srv_ticket *ticket)
{
    srv_intake_stats *stats = &intake->stats;
    if (ticket->grows && !ticket->held) {
        ticket->next_growing = NULL;
        *place_among_growing(intake, ticket) = ticket;
    }
    stats->bytes += ticket->wanted - ticket->held;
    stats->bytes_peak = IMG_MAX(stats->bytes_peak, stats->bytes);
    ticket->held = ticket->wanted;
}

/* The link to the first ticket that waits for nothing but room. It holds up those behind it. */
static srv_ticket **head_of_line(srv_intake *intake)
{
    srv_ticket **place = &intake->line;
    while (*place && !spares_the_oldest(intake, *place))
        place = &(*place)->next_waiting;
    return place;
}

static void leave_line(srv_intake *intake, srv_ticket **place)
{
    (*place)->waiting = false;
    *place = (*place)->next_waiting;
    intake->stats.waiting--;
}

static void serve_line(srv_intake *intake)
{
    for (srv_ticket **head; *(head = head_of_line(intake)) && has_room(intake, *head);) {
        srv_ticket *ticket = *head;
        leave_line(intake, head);
        grant(intake, ticket);
        ticket->granted(ticket->user);
    }
}

static void stop_growing(srv_intake *intake, srv_ticket *ticket)
{
    if (ticket->grows && ticket->held)
        *place_among_growing(intake, ticket) = ticket->next_growing;
    ticket->grows = false;
}

bool srv_intake_reserve(srv_intake *intake, srv_ticket *ticket, size_t total)
{
    pthread_mutex_lock(&intake->lock);
    ticket->wanted = IMG_MAX(total, ticket->held);
    const bool its_turn = ticket->held || !*head_of_line(intake);
    const bool granted = its_turn && has_room(intake, ticket) && spares_the_oldest(intake, ticket);
    if (granted)
        grant(intake, ticket);
    pthread_mutex_unlock(&intake->lock);
    return granted;
}

void srv_intake_wait(srv_intake *intake, srv_ticket *ticket)
{
    pthread_mutex_lock(&intake->lock);
    srv_ticket **place = &intake->line;
    while (*place && ((*place)->held || !ticket->held))
        place = &(*place)->next_waiting;
    ticket->next_waiting = *place;
    *place = ticket;
    ticket->waiting = true;
    intake->stats.waiting++;
    serve_line(intake);
    pthread_mutex_unlock(&intake->lock);
}

void srv_intake_settle(srv_intake *intake, srv_ticket *ticket)
{
    pthread_mutex_lock(&intake->lock);
    stop_growing(intake, ticket);
    serve_line(intake);
    pthread_mutex_unlock(&intake->lock);
}

void srv_intake_release(srv_intake *intake, srv_ticket *ticket)
{
    if (!ticket->wanted)
        return;
    pthread_mutex_lock(&intake->lock);
    if (ticket->waiting) {
        srv_ticket **place = &intake->line;
        while (*place != ticket)
            place = &(*place)->next_waiting;
        leave_line(intake, place);
    }
    stop_growing(intake, ticket);
    intake->stats.bytes -= ticket->held;
    ticket->held = ticket->wanted = 0;
    serve_line(intake);
    pthread_mutex_unlock(&intake->lock);
}
