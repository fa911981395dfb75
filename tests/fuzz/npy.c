/* An array that is accepted has all its elements, and is read back the same from our own file. */
#include <stdlib.h>
#include <string.h>

#include "server/matrix/npy.h"
#include "tests/fuzz/target.h"
#include "tests/matrix/files.h"

void test_fuzz_seed(void)
{
    const npy_file files[] = {
        npy_left(),
        npy_make(2, NPY_HEADER(">f8", "True", "(2, 1, 3)"), NULL, 6),
        npy_make(3, NPY_HEADER("<f8", "True", "(3L,)"), NULL, 3),
        npy_make(1, FLOATS("(0, 4000000000)"), NULL, 0),
    };
    for (size_t i = 0; i < IMG_COUNT(files); i++)
        test_fuzz_add(NPY_SPAN(files[i]));
}

void test_fuzz_one(img_span file)
{
    srv_npy array, again;
    img_error error;
    if (srv_npy_parse(file, &array, &error)) {
        require(error.status != IMG_INTERNAL && error.text[0]);
        return;
    }
    size_t bytes;
    require(array.shape.rank >= 1 && array.shape.rank <= SRV_NPY_MAX_RANK);
    require(srv_shape_bytes(&array.shape, array.type, &bytes));
    require(array.data.size == bytes && test_lies_in(array.data, file));

    uint8_t *ours = malloc(SRV_NPY_HEADER_SIZE + bytes);
    require(ours);
    srv_npy_write_header(ours, &array.shape, array.type);
    srv_npy_load(&array, array.type, ours + SRV_NPY_HEADER_SIZE);
    require(!srv_npy_parse((img_span){ ours, SRV_NPY_HEADER_SIZE + bytes }, &again, &error));
    require(again.type == array.type && !again.fortran_order && !again.swapped);
    require(!strcmp(srv_shape_describe(&again.shape).text, srv_shape_describe(&array.shape).text));
    free(ours);
}
