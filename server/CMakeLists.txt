pkg_check_modules(MHD REQUIRED IMPORTED_TARGET libmicrohttpd>=0.9.74)
set(IMGCL_DEFAULT_LISTEN "127.0.0.1:8080" CACHE STRING "Where to listen if no setting says")

add_library(server STATIC
  describe.c
  form.c
  images.c
  metrics.c
  order.c
  overlays.c
  request.c
  routes.c
  server.c
  text.c
  http/accept.c
  http/admission.c
  http/bundle.c
  http/endpoint.c
  http/linger.c
  http/listener.c
  http/multipart.c
  http/problem.c
  http/reply.c
  http/upload.c
  matrix/npy.c
  matrix/product.c
  matrix/route.c
)
target_link_libraries(server PUBLIC imaging PkgConfig::MHD)
target_compile_definitions(server PUBLIC SRV_DEFAULT_LISTEN="${IMGCL_DEFAULT_LISTEN}")
