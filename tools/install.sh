#!/bin/sh
# install.sh install DESTDIR PREFIX BUILD
# install.sh uninstall DESTDIR PREFIX
# An installation keeps a list of its files, so that any clone can remove it, whichever version it is.
set -eu
umask 022

prefix=${3%/}
target=$2$prefix
list=share/batchyard/installed-files

# What running the examples leaves in a clone, as patterns for tar. There may be no git to ask.
left_by_examples() {
    find examples -name .gitignore -printf '%h\n' | while read -r folder; do
        sed -E -e '/^(#|$)/d' -e 's,/$,,' -e "s,^/,$folder/,; t" -e "s,.*,$folder/&\\n$folder/*/&," "$folder/.gitignore"
    done
}

# The docs link to the examples and to deploy/, so the three stay side by side.
copy_documents() {
    left_by_examples |
        tar -c --exclude-from=- --exclude=.gitignore --exclude=__pycache__ --exclude='*.key' --exclude=deploy/debian \
            README.md CHANGELOG.md LICENSE docs examples deploy | tar -x --no-same-owner -C "$1"
}

lay_out() (
    build=$1
    mkdir -p "$2/bin" "$2/include" "$2/share/batchyard" "$2/lib/pkgconfig" "$2/lib/systemd/system" "$2/lib/sysusers.d"
    cp "$build/bin/batchctl" "$build/bin/batch-coordinator" "$build/bin/batch-worker" "$2/bin"
    cp "$build/include/batchyard.h" "$2/include"
    { echo "includedir=$prefix/include" && sed 1d "$build/batchyard.pc"; } >"$2/lib/pkgconfig/batchyard.pc"
    cp -R "$build/share" "$2"
    copy_documents "$2/share/batchyard"
    for unit in deploy/systemd/*.service deploy/systemd/*.timer; do
        sed -E "s,/usr/(bin/batch|share/batchyard),$prefix/\1,g" "$unit" >"$2/lib/systemd/system/${unit##*/}"
    done
    cp deploy/systemd/sysusers.conf "$2/lib/sysusers.d/batchyard.conf"
)

install_files() {
    stage=$(mktemp -d)
    trap 'rm -rf "$stage"' EXIT
    lay_out "$1" "$stage"
    earlier=$([ ! -e "$target/$list" ] || cat "$target/$list")
    : >"$stage/$list"
    printf '%s\n' "$earlier" "$(find "$stage" -type f -printf '%P\n')" | sed '/^$/d' | sort -u -o "$stage/$list"
    # The list goes first, so that an installation which fails halfway can be removed too.
    install -D -m 644 "$stage/$list" "$target/$list"
    find "$stage" -type f \( -perm -u+x -printf '755 %P\n' -o -printf '644 %P\n' \) | while read -r mode file; do
        install -D -m "$mode" "$stage/$file" "$target/$file"
    done
    echo "Installed in $target"
}

remove_files() {
    if [ ! -e "$target/$list" ]; then
        echo "Batchyard is not installed in $target"
        return
    fi
    cd "$target"
    xargs -d '\n' rm -f -- <$list
    find share/batchyard -type d -empty -delete
    echo "Removed from $target"
}

case $1 in
install) install_files "$4" ;;
uninstall) remove_files ;;
esac
