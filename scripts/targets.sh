# shellcheck shell=bash disable=SC2154
# Sourced after common.sh by the scripts that build for other systems: the toolchain, the Windows package, and Wine.
install_packages clang-19 gcc-mingw-w64-x86-64-win32 gdb-mingw-w64 gdb-mingw-w64-target lld-19 llvm-19 wine wine64
cross=$target/cross
mkdir -p "$cross"

# conda-forge has Rust's source, and so a standard library for any target.
if [[ ! -d $cross/rust/lib/rustlib/src ]]; then
    command -v micromamba >/dev/null || { echo "Other targets need micromamba, to install their Rust." >&2 && exit 1; }
    step "Installing Rust for other targets"
    micromamba create --yes --quiet --prefix "$cross/rust" --channel conda-forge --no-deps \
        {rust,rust-std-x86_64-unknown-linux-gnu,rust-std-x86_64-pc-windows-msvc}=1.95.0
    micromamba install --yes --quiet --prefix "$cross/rust" --channel conda-forge --no-deps rust-src=1.95.0
fi

# cargo_for TARGET COMMAND [ARGUMENTS]
cargo_for() {
    local std=(-Zbuild-std=std,panic_unwind)
    [[ $1 != *msvc ]] || std=()
    # Without these the GNU target keeps every function that nothing calls, which is a third of the library.
    local lean=(-Zfunction-sections=yes -Clinker=clang-19 -Clink-arg=--target=x86_64-w64-mingw32 -Clink-arg=-fuse-ld=lld)
    PATH=$cross/rust/bin:$PATH RUSTC_BOOTSTRAP=1 CARGO_TARGET_DIR=$cross \
        CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
        CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUSTFLAGS="${lean[*]}" \
        CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_LINKER=lld-link-19 \
        cargo "$2" --release --workspace --locked --target "$1" "${std[@]}" "${@:3}"
}

# fill_windows_folder TARGET FOLDER: builds the target, and lays it out as the zip is.
fill_windows_folder() {
    local built=$cross/$1/release
    cargo_for "$1" build --lib --bin clift
    install -D -t "$2/bin" "$built"/clift.{exe,dll,pdb}
    [[ $1 == *msvc ]] || x86_64-w64-mingw32-strip "$2"/bin/clift.{exe,dll}
    # Apart, or clift.exe would take it for the system's loader.
    install -D "$2/bin/clift.dll" "$2/drop-in/OpenCL.dll"
    install -t "$2/drop-in" "$2/bin/clift.pdb"
    mkdir -p "$2/lib"
    exports "$built/clift.dll" | grep ^cl | import_library OpenCL.dll "$2/lib/OpenCL.lib"
}

exports() { llvm-readobj-19 --coff-exports "$1" | grep -oP 'Name: \K\w+$'; }

# import_library DLL FILE: for the names on standard input.
import_library() { { echo EXPORTS && cat; } | llvm-dlltool-19 -m i386:x86-64 -D "$1" -l "$2" -d /dev/stdin; }

# Wine's own OpenCL.dll would lead to this machine's platforms.
export WINEPREFIX=$cross/wine WINEDEBUG=-all WINEDLLOVERRIDES='opencl=n;mscoree,mshtml,winemenubuilder.exe='
start_wine() {
    mkdir -p "$WINEPREFIX"
    # The server and its services would otherwise hold the first program's pipes open.
    { wineserver --persistent=60 || true; wine wineboot; } >"$cross/wine.log" 2>&1
    x86_64-w64-mingw32-gcc -shared conformance/tests/windows/programs/random.c \
        -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"
}
