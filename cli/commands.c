#include "cli/commands.h"

static const cli_command commands[] = {
    { "convert", "INPUT... -o OUTPUT [OPTIONS]", "Resize and convert files and folders",
      "An INPUT is a file, a folder (searched recursively) or - for standard input.\n"
      "OUTPUT is a file, -, a folder (the input tree is mirrored in it), or a pattern with\n"
      "{dir}, {name}, {width}, {height}, {ext} and {output}.\n\n"
      "  imgcl convert photo.jpg -o small.png --width 800\n"
      "  imgcl convert photos -o 'web/{dir}/{name}-{width}.{ext}' --width 400,1600\n",
      CLI_CONVERT, cli_convert },
    { "serve", "[--listen HOST:PORT]", "Run the HTTP server",
      "  curl --data-binary @photo.jpg 'localhost:8080/v1/resize?width=800' -o small.jpg\n",
      CLI_SERVE, cli_serve },
    { "health", "[--listen HOST:PORT]", "Ask a running server whether it is ready",
      "The exit status is 0 if /readyz answers 200.\n", CLI_HEALTH, cli_health },
    { "info", "FILE... [--with LIST]", "Describe images, one JSON object a line", NULL, CLI_INFO,
      cli_info },
    { "devices", "[--json] [--rank] [--probe-limits]", "List the OpenCL devices", NULL, CLI_DEVICES,
      cli_devices },
    { "matmul", "A.npy B.npy -o C.npy", "Multiply matrices, or batches of them",
      "The files are NumPy's, of float32 or float64, and the rules are those of A @ B.\n",
      CLI_MATMUL, cli_matmul },
    { "bench", "FILE... [OPTIONS]", "Measure the pipeline from memory to memory",
      "  imgcl bench photos/*.jpg --width 1024 --height 1024\n", CLI_BENCH, cli_bench },
};

const cli_command *cli_command_at(size_t index)
{
    return index < IMG_COUNT(commands) ? &commands[index] : NULL;
}
