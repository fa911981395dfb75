/* `round` takes halves away from zero and `rint` to the even side, each where imgproxy does. */
#include "server/imgproxy/sizes.h"

#include <math.h>

enum { X, Y, AXES };
enum { MAX_SIDE = 1 << 30 };

/* The result before anything is placed. */
typedef struct {
    double region[AXES], scale[AXES], dpr;
    double resized[AXES], window[AXES], canvas[AXES], padding[AXES][2], result[AXES];
} sizing;

static double lesser(double size, double limit)
{
    return limit > 0 ? fmin(size, limit) : size;
}

static double clamp(double value, double low, double high)
{
    return fmin(fmax(value, low), high);
}

static double crop_side(double wanted, double side)
{
    return wanted ? fmin(wanted >= 1 ? trunc(wanted) : fmax(round(side * wanted), 1), side) : side;
}

static void shrink_for_box(const srv_imgproxy_order *order, const double region[AXES],
                           double shrink[AXES])
{
    double box[AXES];
    for (unsigned axis = X; axis < AXES; axis++) {
        box[axis] = order->box[axis] ? order->box[axis] : region[axis];
        shrink[axis] = region[axis] / box[axis];
    }
    if (order->resizing == SRV_IMGPROXY_FORCE)
        return;
    const bool fits = order->resizing == SRV_IMGPROXY_AUTO
                          ? (region[X] >= region[Y]) != (box[X] >= box[Y])
                          : order->resizing == SRV_IMGPROXY_FIT;
    shrink[X] = shrink[Y] = !order->box[X]   ? shrink[Y]
                            : !order->box[Y] ? shrink[X]
                            : fits           ? fmax(shrink[X], shrink[Y])
                                             : fmin(shrink[X], shrink[Y]);
}

static void choose_scale(const srv_imgproxy_order *order, sizing *s)
{
    double shrink[AXES];
    shrink_for_box(order, s->region, shrink);
    shrink[X] /= order->zoom[X];
    shrink[Y] /= order->zoom[Y];

    s->dpr = order->dpr;
    if (!order->enlarge) {
        const double growth = fmin(fmin(shrink[X], shrink[Y]), 1);
        shrink[X] /= growth;
        shrink[Y] /= growth;
        s->dpr = fmin(s->dpr / (order->extend.on ? 1 : growth), fmin(shrink[X], shrink[Y]));
    }
    for (unsigned axis = X; axis < AXES; axis++) {
        const double most = order->least[axis] ? s->region[axis] / order->least[axis] : INFINITY;
        if (most < shrink[axis]) {
            shrink[!axis] /= shrink[axis] / most;
            shrink[axis] = most;
        }
    }
    for (unsigned axis = X; axis < AXES; axis++)
        s->scale[axis] = 1 / fmin(shrink[axis] / s->dpr, s->region[axis]);
}

/* The axis along which `target` exceeds `size` by the greater factor, or AXES if they agree. */
static unsigned most_lacking(const double target[AXES], const double size[AXES])
{
    const double across = target[X] / size[X], down = target[Y] / size[Y];
    return across > down ? X : down > across ? Y : AXES;
}

static void settle_sides(const srv_imgproxy_order *order, sizing *s)
{
    double target[AXES];
    for (unsigned axis = X; axis < AXES; axis++) {
        s->resized[axis] = fmax(round(s->region[axis] * s->scale[axis]), 1);
        target[axis] = round(order->box[axis] * (s->dpr * order->zoom[axis]));
        s->window[axis] = lesser(s->resized[axis], target[axis]);
    }
    const unsigned full = most_lacking(target, s->resized);
    if (order->resizing == SRV_IMGPROXY_FILL_DOWN && !order->enlarge && full != AXES &&
        target[full] > s->resized[full])
        s->window[!full] =
            lesser(s->resized[!full], round(s->resized[full] * (target[!full] / target[full])));

    const unsigned thin = target[X] && target[Y] ? most_lacking(target, s->window) : AXES;
    for (unsigned axis = X; axis < AXES; axis++) {
        double wanted = order->extend.on ? target[axis] : 0;
        if (!order->extend.on && order->extend_aspect.on && axis == thin)
            wanted = round(s->window[!axis] * (target[axis] / target[!axis]));
        s->canvas[axis] = fmax(s->window[axis], wanted);
        s->padding[axis][0] = rint(order->padding[axis][0] * s->dpr);
        s->padding[axis][1] = rint(order->padding[axis][1] * s->dpr);
        s->result[axis] = s->padding[axis][0] + s->canvas[axis] + s->padding[axis][1];
    }
}

static void cap_result(const srv_imgproxy_order *order, sizing *s)
{
    const double cap = order->limits.result_side, longer = fmax(s->result[X], s->result[Y]);
    if (!cap || longer <= cap)
        return;
    for (unsigned axis = X; axis < AXES; axis++)
        s->scale[axis] = fmax(s->scale[axis] * (cap / longer), 1 / s->region[axis]);
    s->dpr *= cap / longer;
    settle_sides(order, s);
}

static double offset_in(double outer, double offset, double dpr)
{
    return rint(offset * (fabs(offset) >= 1 ? dpr : outer));
}

/* Where `inner` starts in `outer`, before any clamping. */
static double start_of(const srv_imgproxy_gravity *gravity, unsigned axis, double outer,
                       double inner, double dpr)
{
    if (gravity->kind == SRV_IMGPROXY_FOCUS)
        return rint(outer * gravity->offsets[axis]) - floor(inner / 2);
    const double offset = offset_in(outer, gravity->offsets[axis], dpr);
    return gravity->sides[axis] < 0   ? offset
           : gravity->sides[axis] > 0 ? outer - inner - offset
                                      : rint((outer - inner + 1) / 2) + offset;
}

static img_rect place(const srv_imgproxy_gravity *gravity, const double outer[AXES],
                      const double inner[AXES], double dpr)
{
    uint32_t at[AXES];
    for (unsigned axis = X; axis < AXES; axis++)
        at[axis] = (uint32_t)clamp(start_of(gravity, axis, outer[axis], inner[axis], dpr), 0,
                                   outer[axis] - inner[axis]);
    return (img_rect){ at[X], at[Y], (uint32_t)inner[X], (uint32_t)inner[Y] };
}

const srv_imgproxy_gravity *srv_imgproxy_crop_gravity(const srv_imgproxy_order *order)
{
    return order->crop_has_gravity ? &order->crop_gravity : &order->gravity;
}

bool srv_imgproxy_sizes_of(const srv_imgproxy_order *order, img_size picture,
                           srv_imgproxy_sizes *out)
{
    const double whole[AXES] = { picture.width, picture.height };
    sizing s = { .region = { crop_side(order->crop[X], whole[X]),
                             crop_side(order->crop[Y], whole[Y]) } };
    choose_scale(order, &s);
    settle_sides(order, &s);
    cap_result(order, &s);
    if (fmax(fmax(s.resized[X], s.resized[Y]), fmax(s.result[X], s.result[Y])) > MAX_SIDE)
        return false;

    const srv_imgproxy_extension *extension =
        order->extend.on ? &order->extend : &order->extend_aspect;
    const img_rect shown = place(&extension->gravity, s.canvas, s.window, s.dpr);
    const img_size result = { (uint32_t)s.result[X], (uint32_t)s.result[Y] };
    const uint32_t left = (uint32_t)s.padding[X][0] + shown.x;
    const uint32_t top = (uint32_t)s.padding[Y][0] + shown.y;
    *out = (srv_imgproxy_sizes){
        .crop = place(srv_imgproxy_crop_gravity(order), whole, s.region, 1),
        .resized = { (uint32_t)s.resized[X], (uint32_t)s.resized[Y] },
        .window = place(&order->gravity, s.resized, s.window, s.dpr),
        .margins = { top, result.width - left - shown.width, result.height - top - shown.height,
                     left },
        .result = result,
        .dpr = s.dpr,
    };
    return true;
}

static uint32_t scaled_side(double side, double scale)
{
    return (uint32_t)clamp(round(side * scale), 1, MAX_SIDE);
}

img_size srv_imgproxy_size_within(img_size size, uint32_t side)
{
    const double scale = fmin((double)side / IMG_MAX(size.width, size.height), 1);
    return (img_size){ scaled_side(size.width, scale), scaled_side(size.height, scale) };
}

/* A watermark fits a box, and is enlarged if need be. */
static double mark_scale(const srv_imgproxy_mark *mark, const double own[AXES],
                         const double picture[AXES])
{
    double scale = INFINITY;
    for (unsigned axis = X; axis < AXES; axis++) {
        const double box =
            mark->scale ? fmax(rint(picture[axis] * mark->scale), 1) : mark->box[axis];
        scale = box ? fmin(scale, box / own[axis]) : scale;
    }
    return isinf(scale) ? 1 : scale;
}

void srv_imgproxy_place_mark(const srv_imgproxy_mark *mark, img_size own, img_size picture,
                             double dpr, img_overlay *out)
{
    const double room[AXES] = { picture.width, picture.height };
    const double sides[AXES] = { own.width, own.height }, scale = mark_scale(mark, sides, room);
    const bool tiled = mark->gravity.kind == SRV_IMGPROXY_TILED;
    uint32_t size[AXES], gap[AXES];
    int32_t at[AXES];
    for (unsigned axis = X; axis < AXES; axis++) {
        const double side = size[axis] = scaled_side(sides[axis], scale);
        const double space =
            clamp(offset_in(room[axis], mark->gravity.offsets[axis], dpr), 0, MAX_SIDE);
        gap[axis] = tiled ? (uint32_t)space : 0;
        /* One tile is in the middle, with half of a gap on each side of it. */
        at[axis] = (int32_t)(tiled ? floor(space / 2) - floor((side + space - room[axis]) / 2)
                                   : clamp(start_of(&mark->gravity, axis, room[axis], side, dpr),
                                           1 - side, room[axis] - 1));
    }
    out->gravity = (img_gravity){ 0 };
    out->offset = (img_offset){ at[X], at[Y] };
    out->size = (img_size){ size[X], size[Y] };
    out->repeat = tiled;
    out->gap = (img_size){ gap[X], gap[Y] };
}
