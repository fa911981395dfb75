# shellcheck shell=bash
# Shared by the tests of deployment. They run in a temporary folder, whose logs are shown on failure.
set -Eeuo pipefail
PATH=$PATH:/usr/sbin

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
work=$(mktemp -d)
at_exit=() # commands, run in this order

clean_up() {
  local status=$? command pid
  trap - ERR
  set +e
  for command in "${at_exit[@]}"; do eval "$command"; done
  for pid in $(jobs -pr); do kill "$pid"; done
  wait
  ((status == 0 || status == 77)) || find "$work" -maxdepth 1 -name '*.log' -exec tail -vn 20 {} + >&2
  rm -rf --one-file-system "$work"
}
trap clean_up EXIT
trap 'echo "failed at line $LINENO of ${BASH_SOURCE[0]##*/}: $BASH_COMMAND" >&2' ERR
cd "$work"

# start NAME COMMAND...: sets $!. The process dies with this script, even if that is killed.
start() {
  setpriv --pdeathsig KILL "${@:2}" >"$1.log" 2>&1 &
}

# await COMMAND...: until it succeeds, for 5 minutes at most, while the last process started lives.
await() {
  local deadline=$((SECONDS + 300))
  until "$@"; do
    if ((SECONDS > deadline)) || { [ -n "${!:-}" ] && ! kill -0 $!; }; then
      echo "gave up waiting for: $*" >&2
      return 1
    fi
    sleep "${pause:-0.05}"
  done
}

# post URL FILE [CURL_OPTION...]
post() {
  curl -q -fsS --noproxy '*' --max-time 120 --data-binary "@$2" "${@:3}" "$1"
}

# The address in a server's log, on standard input.
logged_address() {
  sed -n 's|.*listening on http://\([][0-9a-f.:]*\).*|\1|p'
}

# bare_root: sets $bare to a minimal Debian 12, which is made once and kept.
# DEBIAN_MIRROR names the mirror, if that in this machine's apt sources will not do.
bare_root() {
  bare=${IMGCL_TEST_CACHE:-$root/build-deploy}/base
  [ ! -d "$bare" ] || return 0
  local mirror=${DEBIAN_MIRROR:-}
  # shellcheck disable=SC2016 # apt expands it
  [ -n "$mirror" ] ||
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  rm -rf --one-file-system "$bare.part"
  mkdir -p "$bare.part"
  debootstrap --variant=minbase bookworm "$bare.part" ${mirror:+"$mirror"} >debootstrap.log
  rm "$bare.part"/var/cache/apt/archives/*.deb
  mv "$bare.part" "$bare"
}

# These options let podman run where its default runtime, network and limits are not available.
# shellcheck disable=SC2034 # for the scripts
podman_run=(podman --runtime runc run --ulimit nofile=1024:1024 --ulimit nproc=1024:1024)
