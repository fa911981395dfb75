/* What the sanitizers should not report, because it is the OpenCL driver's doing. The engine's own
 * tests count OpenCL objects, so that this hides no leak of those. */

/* NOLINTBEGIN(bugprone-reserved-identifier): the sanitizers' names */
const char *__asan_default_options(void);
const char *__lsan_default_options(void);
const char *__lsan_default_suppressions(void);

/* LLVM gives the thread that compiles a signal stack, which the sanitizer would try to unmap. */
const char *__asan_default_options(void)
{
    return "use_sigaltstack=0";
}

const char *__lsan_default_options(void)
{
    return "print_suppressions=0";
}

/* PoCL never frees its compiler's state. */
const char *__lsan_default_suppressions(void)
{
    return "leak:libpocl\n"
           "leak:libLLVM\n"
           "leak:libclang-cpp\n";
}
/* NOLINTEND(bugprone-reserved-identifier) */
