# Sourced by the other scripts: where the checkout, the build and the installed tools are.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_dir=$(realpath -m "${PENSTOCK_BUILD_DIR:-$root/build}")
cache_dir=${XDG_CACHE_HOME:-~/.cache}/penstock

# Puts Python, pytest and the linters on PATH, installing them on first use.
use_tools() {
  local tools
  tools=$("$root/scripts/conda-prefix" "$root/scripts/environments/tools.yml")
  export PATH=$tools/bin:$PATH
}

# Runs a command, and shows its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1 < /dev/null) || {
    echo "$output" >&2
    return 1
  }
}
