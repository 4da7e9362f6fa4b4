# shellcheck shell=bash
# Sourced by the scripts that run programs under emulation.

# unpack ROOT ARCHITECTURE SUITE PACKAGE...: fills ROOT from Debian's packages, by an apt whose
# state is kept apart from the host's.
unpack() {
    local root=$1 architecture=$2 suite=$3 state=$1.apt mirror archive link
    # shellcheck disable=SC2016 # apt expands this itself
    mirror=${DEBIAN_MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sort -u | sed -n 1p)}
    if [[ -z $mirror ]]; then
        echo "error: no Debian mirror is known; run apt-get update, or set DEBIAN_MIRROR" >&2
        return 1
    fi
    rm -rf "$root" "$state"
    mkdir -p "$root"/usr/{bin,lib,sbin} "$state"/{lists,archives}/partial "$state/parts"
    touch "$state/status"
    for archive in $(printf '%s\n' "$suite" "${suite%-backports}" | sort -u); do
        echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $archive main"
    done >"$state/sources.list"
    local apt=(apt-get -qq --no-install-recommends -o Debug::NoLocking=true -o APT::Sandbox::User="$(id -un)"
        -o APT::Architecture="$architecture" -o APT::Architectures="$architecture"
        -o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts="$state/parts"
        -o Dir::Etc::PreferencesParts="$state/parts"
        -o Dir::Cache="$state" -o Dir::State="$state" -o Dir::State::status="$state/status")
    "${apt[@]}" update
    "${apt[@]}" install --yes --download-only --target-release "$suite" "${@:4}"

    ln -s usr/bin usr/lib usr/sbin "$root"
    for archive in "$state"/archives/*.deb; do
        dpkg-deb --fsys-tarfile "$archive" | tar --extract --keep-directory-symlink --directory "$root"
    done
    # An absolute link would lead out of the sysroot.
    while IFS= read -r link; do
        ln --symbolic --force --no-dereference --relative "$root$(readlink "$link")" "$link"
    done < <(find "$root" -type l -lname '/*')
    if [[ -e $root/etc/OpenCL/vendors/rusticl.icd ]]; then
        # This is where rusticl expects clang's headers.
        ln --symbolic --relative "$root"/usr/lib/llvm-*/lib "$root/usr/lib/lib"
    fi
    rm -rf "$state"
    touch "$root/.complete"
}
