# shellcheck shell=bash
# Set-up shared by the scripts. Messages go to standard error, so that imgcl's output stays clean.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

build_packages=(gcc libc6-dev make cmake pkg-config ocl-icd-opencl-dev pocl-opencl-icd libjpeg-dev
  libpng-dev liblcms2-dev libmicrohttpd-dev libjansson-dev libwebp-dev libavif-dev
  libdeflate-dev libheif-dev libtiff-dev libfreetype-dev fonts-dejavu-core libssl-dev
  libcurl4-openssl-dev ca-certificates)

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# need PACKAGE...: installs those that are missing. Without apt, it can only name them.
need() {
  if ! command -v apt-get >/dev/null; then
    echo "imgcl needs your system's equivalents of these Debian packages: $*" >&2
    return
  fi
  local package missing=()
  for package; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
      missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing ${missing[*]}" >&2
  as_root apt-get update -qq >&2 </dev/null
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 </dev/null
}

# Debian 13 does not have it, and the tests do without.
need_oclgrind() {
  if command -v oclgrind >/dev/null || ! command -v apt-get >/dev/null; then return; fi
  as_root apt-get update -qq >&2 </dev/null
  if apt-get install --simulate oclgrind >/dev/null 2>&1; then
    need oclgrind
  else
    echo "This system has no package of Oclgrind, so the kernels are not checked for races" >&2
  fi
}

# Debian starts and enables the service as it installs nginx, but the tests run their own. An nginx
# that was there already is left as it is.
need_nginx() {
  if PATH=$PATH:/usr/sbin command -v nginx >/dev/null; then return; fi
  need nginx-light
  [ -x /usr/sbin/nginx ] || return 0
  as_root invoke-rc.d --quiet nginx stop >&2
  as_root update-rc.d nginx disable >&2
}

# Installs the packages of package.json, for tests and lint only, where there is an npm.
need_node_modules() {
  command -v npm >/dev/null || return 0
  [ "$root/node_modules/.package-lock.json" -nt "$root/package-lock.json" ] ||
    (cd "$root" && npm ci --silent --ignore-scripts --no-audit --no-fund >&2)
}

# For the web page's test, which also needs npm. Ubuntu has Chromium only as a snap, which is left
# to the user.
need_chromium() {
  if command -v chromium chromium-browser >/dev/null || ! command -v npm >/dev/null; then return; fi
  if grep -qsx ID=debian /etc/os-release; then need chromium; fi
}

# For the test of S3 sources. Debian does not package it, so it comes from conda-forge, if there is a
# micromamba.
need_seaweedfs() {
  local prefix=$root/build-tools/seaweedfs
  if [ -x "$prefix/bin/weed" ] || command -v weed >/dev/null; then return; fi
  command -v micromamba >/dev/null || return 0
  micromamba create -y -q -p "$prefix" -c conda-forge seaweedfs=4.18 >&2 </dev/null ||
    echo "SeaweedFS could not be installed, so the test of S3 will be skipped" >&2
}

# configure FOLDER [CMAKE_OPTION...]
configure() {
  need "${build_packages[@]}"
  # From version 1.16 of libheif, distributions keep its HEVC decoder in a package of its own.
  if pkg-config --atleast-version 1.16 libheif; then
    need libheif-plugin-libde265
  fi
  cmake -S "$root" -B "$root/$1" --log-level=WARNING -DCMAKE_TARGET_MESSAGES=OFF "${@:2}" \
    >/dev/null
}

# configure_tests SANITIZERS [CMAKE_OPTION...] sets `folder`. The address sanitizer's build is clang's,
# and so has the fuzzers too. Each of make's messages would cost a process.
configure_tests() {
  local options=(-DIMGCL_TESTS=ON -DIMGCL_SANITIZE="$1" -DCMAKE_RULE_MESSAGES=OFF "${@:2}")
  need libcmocka-dev libgif-dev
  if [[ $1 == *address* ]]; then
    need clang libclang-rt-dev
    options+=(-DCMAKE_C_COMPILER=clang)
  fi
  folder=build${1:+-${1%%,*}}
  configure "$folder" "${options[@]}"
}

# build FOLDER [TARGET...]
build() {
  local targets=("${@:2}")
  cmake --build "$root/$1" --parallel "$(nproc)" --target "${targets[@]:-all}" -- --quiet >&2
}
