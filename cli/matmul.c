#include <stdlib.h>

#include "cli/commands.h"
#include "cli/convert/store.h"
#include "cli/runtime.h"
#include "server/matrix/product.h"

typedef struct {
    cli_inputs inputs;
    img_bytes files[2];
    srv_product product;
    cli_runtime runtime;
    ce_matmul *matmul;
    cli_store *store;
} run;

static const char *usage_mistake(const cli_args *args)
{
    const char *output = args->values.output;
    if (args->operand_count != 2)
        return "matmul needs two .npy files";
    if (cli_is_stream(args->operands[0]) && cli_is_stream(args->operands[1]))
        return "only one operand can be standard input";
    if (!output)
        return "matmul needs an output, such as -o C.npy";
    struct stat status;
    if (!*cli_base_name(output) || (stat(output, &status) == 0 && S_ISDIR(status.st_mode)))
        return "matmul's output is a file, not a folder";
    return NULL;
}

static img_status read_operands(run *self, const cli_args *args, img_error *error)
{
    const size_t memory = cli_memory_budget(&args->values);
    size_t left = memory;
    srv_operand operands[2];
    for (unsigned i = 0; i < 2; i++) {
        const char *path = args->operands[i], *name = cli_input_name(path);
        img_error cause;
        const img_status status = cli_read_file(path, left, &self->files[i], &cause);
        if (status == IMG_OVER_BUDGET)
            return img_fail(error, status,
                            "the operands are larger than the memory setting, which is %zu bytes",
                            memory);
        if (status || cli_inputs_add(&self->inputs, path, &cause))
            return img_fail(error, cause.status, "%.150s: %s", name, cause.text);
        left -= self->files[i].size;
        operands[i] = (srv_operand){ name, { self->files[i].data, self->files[i].size } };
    }
    return srv_product_plan(&self->product, operands, memory, error);
}

static void free_files(run *self)
{
    for (unsigned i = 0; i < 2; i++) {
        free(self->files[i].data);
        self->files[i].data = NULL;
    }
}

static img_status multiply(run *self, img_error *error)
{
    ce_engine *engine = self->runtime.engine;
    ce_error cause;
    const ce_status loaded = srv_product_load(&self->product, engine, &cause);
    free_files(self);
    if (loaded || ce_matmul_create(&self->matmul, engine, NULL, &cause) ||
        ce_gemm(self->matmul, &self->product.gemm, &cause))
        return img_fail_engine(error, &cause);
    return IMG_OK;
}

static img_status write_result(run *self, const char *path, cli_process *process, img_error *error)
{
    self->store = cli_store_create(&self->inputs, process);
    if (!self->store)
        return img_fail_no_memory(error);
    if (!cli_store_write(self->store, path, srv_product_result(&self->product), error))
        return IMG_OK;
    return error->status = IMG_INTERNAL; /* a name that is refused is no usage error */
}

cli_status cli_matmul(const cli_args *args, cli_process *process)
{
    const char *mistake = usage_mistake(args);
    if (mistake) {
        cli_say("%s; see --help", mistake);
        return CLI_USAGE;
    }
    run self = { 0 };
    img_error error;
    cli_status status = CLI_OK;
    if (read_operands(&self, args, &error)) {
        cli_say("%s", error.text);
        status = CLI_FAILED;
    } else if (cli_runtime_start(&self.runtime, args, &error) || multiply(&self, &error) ||
               write_result(&self, args->values.output, process, &error) ||
               cli_runtime_end_trace(&self.runtime, args, &error)) {
        status = cli_report(&error);
    }
    cli_store_destroy(&self.store);
    ce_matmul_destroy(&self.matmul);
    srv_product_clear(&self.product);
    cli_runtime_stop(&self.runtime);
    free_files(&self);
    cli_inputs_clear(&self.inputs);
    return status;
}
