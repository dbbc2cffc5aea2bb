# shellcheck shell=bash
# Sourced by the other scripts: moves to the top of the repository, and installs what they need.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

target=$(realpath -m "${CARGO_TARGET_DIR:-target}")

step() { printf '\n== %s\n' "$*"; }

# Installs those of the Debian packages that are missing, as root or through sudo.
install_packages() {
    local package missing=() as_root=()
    if ! command -v apt-get >/dev/null; then
        echo "There is no apt-get here; going on as if these were installed: $*" >&2
        return
    fi
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    step "Installing ${missing[*]}"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}"
}

# Every script needs a C compiler, the OpenCL headers and loader, and gdb.
install_packages gcc libc6-dev ocl-icd-opencl-dev gdb "${packages[@]}"
