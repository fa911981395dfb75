#include "imaging/options/readers.h"

#include <math.h>
#include <string.h>

#include "imaging/text/utf8.h"

bool img_as_boolean(const img_option *option, img_text text, void *field)
{
    (void)option;
    return img_read_boolean(text, field);
}

/* An enum has an unsigned's size. */
bool img_as_choice(const img_option *option, img_text text, void *field)
{
    return img_read_word(text, option->words, field);
}

bool img_as_whole(const img_option *option, img_text text, void *field)
{
    long value;
    if (option->words && img_read_word(text, option->words, field))
        return true;
    if (!img_read_whole(text, option->min, option->max, &value))
        return false;
    *(unsigned *)field = value;
    return true;
}

bool img_as_odd(const img_option *option, img_text text, void *field)
{
    unsigned *window = field;
    if (!img_as_whole(option, text, window))
        return false;
    *window = *window == 1 ? 0 : *window;
    return *window == 0 || *window % 2;
}

bool img_as_real(const img_option *option, img_text text, void *field)
{
    return img_read_real(text, option->min, option->max, field);
}

bool img_as_angle(const img_option *option, img_text text, void *field)
{
    double degrees;
    if (!img_read_real(text, option->min, option->max, &degrees))
        return false;
    degrees = fmod(degrees, 360);
    *(double *)field = degrees > 0 ? degrees : fmod(degrees + 360, 360);
    return true;
}

bool img_as_bytes(const img_option *option, img_text text, void *field)
{
    uint64_t bytes = 0;
    (void)option;
    if (!img_is_word(text, "0") && !img_read_size(text, &bytes))
        return false;
    *(size_t *)field = bytes;
    return true;
}

bool img_as_name(const img_option *option, img_text text, void *field)
{
    if (!text.size || text.size >= option->size)
        return false;
    memcpy(field, text.data, text.size);
    ((char *)field)[text.size] = '\0';
    return true;
}

bool img_as_caption(const img_option *option, img_text text, void *field)
{
    size_t length = img_as_name(option, text, field);
    for (const char *at = field; length && *at; at += length)
        length = img_utf8_read(at, &(uint32_t){ 0 });
    return length;
}

bool img_as_color(const img_option *option, img_text text, void *field)
{
    (void)option;
    return img_read_color(text, field);
}

bool img_as_border_color(const img_option *option, img_text text, void *field)
{
    img_border_color *border = field;
    unsigned corner;
    *border = (img_border_color){ .given = !img_read_word(text, option->words, &corner) };
    return !border->given || img_read_color(text, &border->color);
}

/* One number stands for both. */
bool img_as_pair(const img_option *option, img_text text, void *field)
{
    double numbers[2];
    const size_t count = img_read_reals(text, option->min, option->max, numbers, 2);
    if (!count)
        return false;
    const double x = numbers[0], y = numbers[count - 1];
    memcpy(field, &(img_offset){ (int32_t)x, (int32_t)y }, sizeof(img_offset));
    return x == floor(x) && y == floor(y);
}

/* What lies left of the picture or above it is clipped here, as the plan clips the other sides. */
bool img_as_rectangle(const img_option *option, img_text text, void *field)
{
    long x, y, width, height;
    if (img_list_count(text) != 4 ||
        !img_read_whole(img_list_take(&text), option->min, option->max, &x) ||
        !img_read_whole(img_list_take(&text), option->min, option->max, &y) ||
        !img_read_whole(img_list_take(&text), 1, option->max, &width) ||
        !img_read_whole(img_list_take(&text), 1, option->max, &height))
        return false;
    width += IMG_MIN(x, 0);
    height += IMG_MIN(y, 0);
    *(img_rect *)field = (img_rect){ IMG_MAX(x, 0), IMG_MAX(y, 0), width, height };
    return width > 0 && height > 0;
}

bool img_as_point(const img_option *option, img_text text, void *field)
{
    img_gravity *point = field;
    unsigned cell;
    *point = (img_gravity){ 0 };
    if (img_read_word(text, option->words, &cell)) {
        const bool smart = cell == IMG_SMART_CELL;
        const unsigned x = smart ? 1 : cell % 3, y = smart ? 1 : cell / 3;
        *point = (img_gravity){ .x = x / 2.0, .y = y / 2.0, .smart = smart };
        return true;
    }
    return img_list_count(text) == 2 && img_read_real(img_list_take(&text), 0, 1, &point->x) &&
           img_read_real(img_list_take(&text), 0, 1, &point->y);
}

bool img_as_convolution(const img_option *option, img_text text, void *field)
{
    img_convolution *convolution = field;
    double weights[IMG_COUNT(convolution->weights)];
    const size_t count =
        img_read_reals(text, option->min, option->max, weights, IMG_COUNT(weights));
    const size_t side = (size_t)lround(sqrt((double)count));
    convolution->side = side;
    for (size_t i = 0; i < count; i++)
        convolution->weights[i] = (float)weights[i];
    return side >= 3 && side % 2 && side * side == count;
}

bool img_as_matrix(const img_option *option, img_text text, void *field)
{
    enum { ALPHA = 3, OFFSET = 4 };
    double values[20];
    const size_t count = img_read_reals(text, option->min, option->max, values, IMG_COUNT(values));
    if (count != 9 && count != 12 && count != 20)
        return false;

    img_color_matrix *matrix = field;
    *matrix = (img_color_matrix){ .given = true, .rows[ALPHA][ALPHA] = 1 };
    const size_t columns = count == 20 ? 5 : count / 3;
    for (size_t i = 0; i < count; i++) {
        const size_t column = i % columns;
        matrix->rows[i / columns][count == 12 && column == 3 ? OFFSET : column] = values[i];
    }
    return true;
}

/* As in CSS, a side that is left out takes its opposite's value. */
bool img_as_margins(const img_option *option, img_text text, void *field)
{
    double sides[4];
    const size_t count = img_read_reals(text, option->min, option->max, sides, IMG_COUNT(sides));
    if (!count)
        return false;
    for (size_t i = 0; i < IMG_COUNT(sides); i++) {
        if (i >= count)
            sides[i] = sides[i == 3];
        if (sides[i] != floor(sides[i]))
            return false;
    }
    *(img_margins *)field = (img_margins){ sides[0], sides[1], sides[2], sides[3] };
    return true;
}
