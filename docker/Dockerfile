# docker build -f docker/Dockerfile -t imgcl .
ARG BASE=docker.io/library/debian:12-slim

FROM $BASE AS build
WORKDIR /source
COPY scripts/common.sh scripts/
RUN bash -ec '. scripts/common.sh; need "${build_packages[@]}" dpkg-dev file'
COPY . .
# HEIC=OFF leaves out libheif, and with it x265, which is under the GPL.
ARG HEIC=ON
# A default address, unlike a variable, yields to the port that --api imaginary or imgproxy names.
RUN cmake -B build -DIMGCL_HEIC="$HEIC" -DIMGCL_DEFAULT_LISTEN=:8080 && \
    cmake --build build --parallel "$(nproc)" --target package && \
    dpkg-deb --field build/imgcl_*.deb Depends >/depends && \
    dpkg-deb --extract build/imgcl_*.deb /package

FROM $BASE
ARG DEBIAN_FRONTEND=noninteractive
# The dependencies come apart from the program, so that a new build reuses this large layer.
COPY --from=build /depends /usr/share/imgcl/depends
RUN apt-get update -qq && \
    apt-get satisfy -y -qq --no-install-recommends pocl-opencl-icd "$(cat /usr/share/imgcl/depends)" && \
    apt-get clean && rm -r /var/lib/apt/lists/*
# More OpenCL drivers: intel-opencl-icd, or for AMD rocm-opencl-icd, which needs a BASE of Debian 13.
ARG DRIVERS=
RUN [ -z "$DRIVERS" ] || { \
      apt-get update -qq && \
      apt-get install -y -qq --no-install-recommends $DRIVERS && \
      apt-get clean && rm -r /var/lib/apt/lists/*; }

# NVIDIA's container toolkit mounts its driver, but not the file by which OpenCL finds it.
# The cache belongs to group 0 as well, which is the group of any user that has no entry here.
# The link serves health checks that run `imgproxy health`.
RUN echo libnvidia-opencl.so.1 >/etc/OpenCL/vendors/nvidia.icd && \
    groupadd --gid 10001 imgcl && \
    useradd --uid 10001 --gid 10001 --no-log-init --home-dir /var/cache/imgcl \
      --shell /usr/sbin/nologin imgcl && \
    install -d -o imgcl -g 0 -m 0770 /var/cache/imgcl && \
    ln -s /usr/bin/imgcl /usr/local/bin/imgproxy
COPY --from=build /package/usr/bin/imgcl /usr/bin/
COPY LICENSE /usr/share/doc/imgcl/copyright
COPY docker/entrypoint /usr/local/bin/

# /dev/shm is writable under a read-only root and, unlike the volume, is never shared by replicas.
ENV IMGCL_CACHE_DIR=/var/cache/imgcl \
    IMGCL_ADDRESS_FILE=/dev/shm/imgcl-address \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 10001:10001
VOLUME /var/cache/imgcl
EXPOSE 8080
HEALTHCHECK --interval=5s --timeout=10s --start-period=120s CMD ["imgcl", "health"]
ENTRYPOINT ["entrypoint"]
