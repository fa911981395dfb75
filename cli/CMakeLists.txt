add_library(cli STATIC
  address.c
  args.c
  assets.c
  bench/bench.c
  bench/loop.c
  bench/report.c
  bench/trace.c
  cache.c
  commands.c
  convert/batch.c
  convert/convert.c
  convert/deliver.c
  convert/draft.c
  convert/inputs.c
  convert/ledger.c
  convert/progress.c
  convert/report.c
  convert/resume.c
  convert/shard.c
  convert/spool.c
  convert/store.c
  convert/target.c
  devices.c
  dialect.c
  files.c
  flags.c
  health.c
  help.c
  imaginary.c
  imgproxy.c
  info.c
  matmul.c
  memory.c
  message.c
  process.c
  runtime.c
  serve.c
  sources.c
  timeline.c
)
target_link_libraries(cli PUBLIC server)

add_executable(imgcl main.c)
target_link_libraries(imgcl PRIVATE cli)
target_link_options(imgcl PRIVATE LINKER:--as-needed)
set_target_properties(imgcl PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS imgcl)

add_subdirectory(reference)
