# shellcheck shell=bash
# Sourced by the other scripts: installs what is missing, and only that.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=${TOSAC_VENV:-${XDG_CACHE_HOME:-$HOME/.cache}/tosa-compile/venv}

# Prints the comment at the top of the running script.
usage() {
  sed -n '2,/^[^#]/s/^# \?//p' "$0"
}

# Prints those of the given Debian packages that are not installed.
missing_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian; going on as if the equivalents of these are installed: $*" >&2
    return
  fi
  local package absent=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      absent+=("$package")
  done
  echo "${absent[*]}"
}

need_packages() {
  local missing as_root=()
  read -ra missing <<<"$(missing_packages "$@")"
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "Packages are missing. As root, run: apt-get install ${missing[*]}" >&2
      exit 1
    fi
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Puts a virtual environment first on PATH, with the packages of the given requirements file.
need_python() {
  need_packages python3-venv
  [[ -x $venv/bin/pip ]] || /usr/bin/python3 -m venv "$venv"
  local stamp
  stamp=$venv/installed-$(basename "$(dirname "$1")").txt
  if ! cmp -s "$1" "$stamp"; then
    echo "Installing the Python packages of ${1#"$root"/} into $venv" >&2
    "$venv/bin/pip" install --quiet --requirement "$1"
    cp "$1" "$stamp"
  fi
  PATH=$venv/bin:$PATH
}
