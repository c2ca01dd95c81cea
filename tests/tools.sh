# shellcheck shell=bash
# Installs the outside programs that tests and linters need.

TOOL_CACHE=${LONGHAUL_TOOL_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/longhaul-tests}

# need PROGRAM...: each comes from the system's package of the same name, unless it is there.
need() {
  local program missing=() as_root=()
  for program; do command -v "$program" >/dev/null || missing+=("$program"); done
  [ ${#missing[@]} -gt 0 ] || return 0
  if ! command -v apt-get >/dev/null; then
    echo "Install these first: ${missing[*]}" >&2
    return 1
  fi
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

# npm_program VARIABLE PACKAGE@VERSION PROGRAM: exports the path of that version's program.
npm_program() {
  local folder=$TOOL_CACHE/${2//[@\/]/-}
  if [ ! -e "$folder/installed" ]; then
    mkdir -p "$folder"
    npm install --silent --no-fund --no-audit --prefix "$folder" "$2"
    touch "$folder/installed"
  fi
  export "$1=$folder/node_modules/.bin/$3"
}

# pip_program PACKAGE==VERSION: puts that version's programs on the PATH.
pip_program() {
  local folder=$TOOL_CACHE/${1//=/-}
  if [ ! -e "$folder/installed" ]; then
    python3 -m pip install --quiet --disable-pip-version-check --root-user-action ignore --upgrade --target "$folder" "$1"
    touch "$folder/installed"
  fi
  PATH=$folder/bin:$PATH
}

# conda_program PACKAGE=VERSION...: puts those conda-forge packages' programs on the PATH.
conda_program() {
  local folder=$TOOL_CACHE/conda-${1//=/-}
  if [ ! -e "$folder/installed" ]; then
    if ! command -v micromamba >/dev/null; then
      echo "Install these first, or micromamba to have them fetched: $*" >&2
      return 1
    fi
    rm -rf "$folder"
    micromamba create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge "$@"
    touch "$folder/installed"
  fi
  PATH=$folder/bin:$PATH
}

# recent_node: pi needs Node 22.19 or later.
recent_node() {
  local is_recent='const [major, minor] = process.versions.node.split("."); process.exit(+(major * 1000 + +minor < 22019))'
  node -e "$is_recent" 2>/dev/null || conda_program nodejs=22
}
