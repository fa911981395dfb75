# shellcheck shell=bash
# What the benchmark scripts share. They need no build tree, packages or network.
#
#   IMGCL       the program: by default build/imgcl, or else the one on PATH
#   PEER_CACHE  where helper programs are compiled, once

export LC_ALL=C
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
cache=${PEER_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/imgcl-peers}
if [ -z "${IMGCL:-}" ]; then
  IMGCL=$here/../../build/imgcl
  [ -x "$IMGCL" ] || IMGCL=imgcl
fi

scratch=$(mktemp -d) server=
trap '[ -z "$server" ] || kill "$server" 2>/dev/null || true; rm -rf "$scratch"' EXIT

fail() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# Prints the calling script's opening comment.
usage() {
  sed -n '2,/^[^#]/s/^# \?//p' "$0" >&2
  exit 2
}

need() {
  command -v "$1" >/dev/null || fail "$1 is missing; install it, or set $2"
}

# compiled SOURCE COMPILER [FLAG...]: prints the path of the program.
compiled() {
  local source=$here/$1 program
  program=$cache/${1%.*}-$({ cat "$source" "$here"/*.h; echo "${@:2}"; } | cksum | cut -d ' ' -f 1)
  if [ ! -x "$program" ]; then
    mkdir -p "$cache"
    "$2" -O2 "$source" -o "$program.$$" "${@:3}" >&2 || return
    mv "$program.$$" "$program"
  fi
  echo "$program"
}

# Sets `libvips` to the library, and `vips_peer` to the program.
prepare_libvips() {
  libvips=${LIBVIPS:-$("$here/newest-libvips")}
  if [[ $libvips == *.xz ]]; then
    xz -dc "$libvips" >"$scratch/libvips.so"
    libvips=$scratch/libvips.so
  fi
  # shellcheck disable=SC2034 # for the caller
  vips_peer=$(compiled vips_peer.c "${CC:-cc}" -ldl -lpthread)
}

# find_photos FOLDER: sets the array `photos` to the JPEGs at its top.
find_photos() {
  mapfile -d '' photos < <(find -L "$1" -maxdepth 1 -type f -iregex '.*\.jpe?g' -print0 | sort -z)
  [ ${#photos[@]} -gt 0 ] || fail "$1 holds no JPEG"
}

# Starts a server on a free port of loopback, and sets `server` and `port` once it is ready.
start_server() {
  : >"$scratch/log"
  "$IMGCL" serve --listen 127.0.0.1:0 >/dev/null 2>>"$scratch/log" &
  server=$!
  local deadline=$((SECONDS + 300))
  until grep -q '^imgcl: ready' "$scratch/log"; do
    if ! kill -0 "$server" 2>/dev/null || [ "$SECONDS" -gt "$deadline" ]; then
      fail "the server did not get ready: $(cat "$scratch/log")"
    fi
    sleep 0.1
  done
  port=$(sed -n 's/^imgcl: listening on .*://p' "$scratch/log")
}

stop_server() {
  kill "$server"
  wait "$server" || fail "the server failed: $(cat "$scratch/log")"
  server=
}

# get PATH: prints the server's answer, headers and all.
get() {
  local connection
  exec {connection}<>"/dev/tcp/127.0.0.1/$port"
  printf 'GET %s HTTP/1.0\r\n\r\n' "$1" >&"$connection"
  cat <&"$connection"
  exec {connection}>&-
}

# value KEY: prints each value of that key in the JSON on standard input.
value() {
  grep -oE "\"$1\":(\"[^\"]*\"|[-+.e0-9]+)" | cut -d : -f 2- | tr -d '"'
}

# devices_used JSON: the devices that did any of the work, with their shares.
devices_used() {
  paste <(value share <<<"$1") <(value name <<<"$1") |
    awk -F '\t' '$1 >= 0.0005 { printf "%s%s %.1f%%", (n++ ? ", " : ""), $2, 100 * $1 } END { print "" }'
}

print_hardware() {
  echo "CPU: $(sed -n '/^model name/{s/.*: //p;q}' /proc/cpuinfo), $(nproc) cores"
  "$IMGCL" devices
}
