# shellcheck shell=bash
# Sourced by the test scripts, to get the packages and Rust targets that they lack.

toolchain_cache=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/target/tools

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# alone COMMAND...: installers do not like company, and tests/run runs several parts at a time.
alone() {
    mkdir -p "$toolchain_cache"
    {
        flock 9
        "$@"
    } 9>"$toolchain_cache/lock"
}

# Builds fast and apart from the others, for tests of how something installs or is called.
unoptimised() {
    export CARGO_TARGET_DIR=${toolchain_cache%/*}/unoptimised CARGO_PROFILE_DEV_OPT_LEVEL=0 CARGO_PROFILE_DEV_DEBUG=false
    # Otherwise LLVM still inlines the vector loops' parts, which takes two thirds of the time.
    export RUSTFLAGS=-Cno-prepopulate-passes
}

# need_packages PACKAGE...: installs those Debian packages that are missing.
need_packages() {
    local package missing=() apt=(as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) =~ (^|$'\n')installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ! command -v apt-get >/dev/null; then
        echo "error: there is no apt-get to install these Debian packages: ${missing[*]}" >&2
        return 1
    fi
    echo "installing ${missing[*]}" >&2
    alone "${apt[@]}" update >&2 && alone "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2
}

# need_python REQUIREMENTS: puts a virtual environment with those packages first on the path.
need_python() {
    local venv=$toolchain_cache/venv
    need_packages python3-venv
    [[ -x $venv/bin/pip ]] || alone python3 -m venv "$venv"
    alone "$venv/bin/pip" install --quiet --disable-pip-version-check --no-compile -r "$1"
    export PATH=$venv/bin:$PATH
}

# need_conda FOLDER PACKAGE...: installs from conda-forge into $toolchain_cache/FOLDER.
need_conda() {
    [[ ! -e $toolchain_cache/$1/.complete ]] || return 0
    if ! command -v micromamba >/dev/null; then
        echo "error: there is no micromamba to install these packages of conda-forge: ${*:2}" >&2
        return 1
    fi
    alone micromamba create -y -q -p "$toolchain_cache/$1" -c conda-forge "${@:2}" >&2
    touch "$toolchain_cache/$1/.complete"
}

# What tests/application.py makes and reads its videos with.
need_gstreamer() {
    need_packages gstreamer1.0-{tools,plugins-base,plugins-good} "$@"
}

# in_turn COMMAND...: maturin moves each target's library through one path, so two wheels at once could swap theirs.
in_turn() {
    mkdir -p "$toolchain_cache"
    flock "$toolchain_cache/wheel-lock" "$@"
}

# board_wheel FOLDER: makes the wheel for AArch64 there. Parts that need it share one build.
board_wheel() {
    local triple=aarch64-unknown-linux-gnu
    need_packages make python3-venv
    with_target $triple in_turn make --silent -C bindings/python wheel TARGET=$triple DIST="$1"
}

# cargo_for TARGET SUBCOMMAND ARGUMENT...: runs Cargo for TARGET.
cargo_for() {
    with_target "$1" cargo "$2" --target "$1" "${@:3}"
}

# with_target TARGET COMMAND...: where rustup cannot supply the target's standard library, the
# command's Cargo builds it from source.
with_target() {
    local target=$1 source crates=std
    shift
    if has_target "$target" || alone add_target "$target"; then
        "$@"
        return
    fi
    if ! source=$(alone library_source); then
        echo "error: Rust's standard library for $target is missing. Run 'rustup target add" \
            "$target', or install micromamba so that conda-forge's rust-src can be used." >&2
        return 1
    fi
    [[ $target != *-none* ]] || crates=core,alloc
    # Cargo's only way to take the source from outside the toolchain, which is left as it is.
    RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$source CARGO_UNSTABLE_BUILD_STD=$crates "$@"
}

has_target() {
    compgen -G "$(rustc --print target-libdir --target "$1")/libcore-*.rlib" >/dev/null
}

# A failure is remembered for an hour, so that an offline machine waits once.
add_target() {
    local failed=$toolchain_cache/rustup-failed
    [[ -z $(find "$failed" -mmin -60 2>/dev/null) ]] || return 1
    timeout 90 rustup target add "$1" >&2 && has_target "$1" && return
    mkdir -p "$toolchain_cache" && touch "$failed"
    return 1
}

# Prints where the source of this rustc's standard library is, after fetching it if need be.
library_source() {
    local version prefix library=lib/rustlib/src/rust/library
    version=$(rustc --version | cut -d' ' -f2)
    for prefix in "$(rustc --print sysroot)" "$toolchain_cache/rust-src-$version"; do
        [[ -f $prefix/$library/Cargo.lock ]] && echo "$prefix/$library" && return
    done
    command -v micromamba >/dev/null || return 1
    micromamba create -y -q -p "$prefix" -c conda-forge --no-deps "rust-src=$version" >&2 || return
    echo "$prefix/$library"
}
