pkg_check_modules(MHD REQUIRED IMPORTED_TARGET libmicrohttpd>=0.9.74)
pkg_check_modules(CRYPTO REQUIRED IMPORTED_TARGET libcrypto)
set(IMGCL_DEFAULT_LISTEN "127.0.0.1:8080" CACHE STRING "Where to listen if no setting says")

add_library(server STATIC
  describe.c
  dialect.c
  exchange.c
  guard.c
  overlays.c
  request.c
  results.c
  server.c
  signature.c
  text.c
  work.c
  cache/cache.c
  cache/freshness.c
  cache/headers.c
  cache/store.c
  http/accept.c
  http/bundle.c
  http/endpoint.c
  http/form.c
  http/intake.c
  http/linger.c
  http/listener.c
  http/loop.c
  http/multipart.c
  http/problem.c
  http/reply.c
  http/spool.c
  http/ticker.c
  http/watch.c
  imaginary/image.c
  imaginary/imaginary.c
  imaginary/order.c
  imaginary/pages.c
  imaginary/params.c
  imaginary/placeholder.c
  imaginary/query.c
  imaginary/recipe.c
  imaginary/refusal.c
  imaginary/sizes.c
  imaginary/sources.c
  imaginary/watermark.c
  imgproxy/arguments.c
  imgproxy/assets.c
  imgproxy/call.c
  imgproxy/headers.c
  imgproxy/image.c
  imgproxy/imgproxy.c
  imgproxy/options.c
  imgproxy/recipe.c
  imgproxy/refusal.c
  imgproxy/settings.c
  imgproxy/sizes.c
  imgproxy/source_url.c
  imgproxy/variables.c
  matrix/npy.c
  matrix/product.c
  native/images.c
  native/matmul.c
  native/openapi.c
  native/order.c
  native/routes.c
  native/sourced.c
  native/web.c
  report/access_log.c
  report/metrics.c
  report/redact.c
  report/tally.c
  source/address.c
  source/beneath.c
  source/fetcher.c
  source/head.c
  source/keyring.c
  source/local.c
  source/s3.c
  source/source.c
  source/transfer.c
  source/url.c
)
target_link_libraries(server PUBLIC imaging PkgConfig::MHD PkgConfig::CRYPTO)
target_compile_definitions(server PUBLIC SRV_DEFAULT_LISTEN="${IMGCL_DEFAULT_LISTEN}")

include(${PROJECT_SOURCE_DIR}/cmake/embed-files.cmake)
set(web ${PROJECT_SOURCE_DIR}/web)
file(GLOB_RECURSE page CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     ${web}/*.css ${web}/*.html ${web}/*.js ${web}/*.svg)
embed_files(server server/native/openapi.json ${page})
# Only its headers are used here. The library is loaded at run time: see imaging/library.h.
option(IMGCL_CURL "Fetch sources over HTTP and from S3, if libcurl is found" ON)
pkg_check_modules(CURL libcurl>=7.80)
if(IMGCL_CURL AND CURL_FOUND)
  target_sources(server PRIVATE source/download.c source/network.c)
  target_include_directories(server SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})
else()
  target_sources(server PRIVATE source/no_network.c)
endif()
