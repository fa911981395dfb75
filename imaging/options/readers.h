/* The kinds of value in the table of options. Numbers lie between the option's min and max. */
#ifndef IMG_OPTIONS_READERS_H
#define IMG_OPTIONS_READERS_H

#include "imaging/options/table.h"

img_option_reader img_as_boolean;
img_option_reader img_as_choice; /* one of the option's words, into an enum */
img_option_reader img_as_whole;  /* or one of its words, into an int or an unsigned */
img_option_reader img_as_odd, img_as_real, img_as_angle, img_as_bytes;
img_option_reader img_as_name, img_as_caption, img_as_color, img_as_border_color, img_as_pair,
    img_as_rectangle;
img_option_reader img_as_point; /* its words are cells of a 3 x 3 grid, by rows, or this: */
enum { IMG_SMART_CELL = 9 };
img_option_reader img_as_convolution, img_as_matrix, img_as_margins;

#endif
