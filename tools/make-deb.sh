#!/bin/sh
# make-deb.sh BUILD VERSION LIBRARY...
# Packs what make install installs. The libraries are the pkg-config names of those that are loaded on first use.
set -eu
umask 022

build=$(realpath "$1")
version=$2
shift 2
architecture=$(dpkg --print-architecture)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/root

# No program links the libraries that it loads later, so an empty one that does has dpkg name their packages too.
library_packages() (
    cd "$work"
    # shellcheck disable=SC2046,SC2086 # One word for each flag.
    $CC -shared -x c /dev/null -Wl,--no-as-needed $(pkg-config --libs "$@") -o loaded-later
    mkdir debian
    touch debian/control
    dpkg-shlibdeps --warnings=0 -O loaded-later "$root"/usr/bin/* >found 2>warnings || { cat warnings >&2 && exit 1; }
    sed 's/^shlibs:Depends=//' found
)

tools/install.sh install "$root" /usr "$build" >/dev/null
rm "$root/usr/share/batchyard/installed-files"
strip "$root"/usr/bin/*
gzip -9nr "$root/usr/share/man"
# Debian's redis-server package starts a service, which any local user can reach. All else that it has is a link to this
# program of redis-tools, which is a server when called by that name.
mkdir "$root/usr/lib/batchyard"
ln -s ../../bin/redis-check-rdb "$root/usr/lib/batchyard/redis-server"
sed -i 's|/usr/bin/redis-server|/usr/lib/batchyard/redis-server|' "$root/usr/lib/systemd/system/batchyard-redis.service"
# Where Debian's zsh looks.
mv "$root/usr/share/zsh/site-functions" "$root/usr/share/zsh/vendor-completions"
install -D -m 644 LICENSE "$root/usr/share/doc/batchyard/copyright"
gzip -9n <CHANGELOG.md >"$root/usr/share/doc/batchyard/changelog.gz"
ln -s ../../batchyard/docs ../../batchyard/examples ../../batchyard/deploy "$root/usr/share/doc/batchyard"

libraries=$(library_packages "$@")
install -D -t "$root/DEBIAN" deploy/debian/postinst deploy/debian/prerm deploy/debian/postrm
sed -e "s/@VERSION@/$version/" -e "s/@ARCHITECTURE@/$architecture/" -e "s/@LIBRARIES@/$libraries/" \
    -e "s/@SIZE@/$(du -sk "$root/usr" | cut -f 1)/" deploy/debian/control >"$root/DEBIAN/control"
(cd "$root" && find usr -type f -exec md5sum {} + | sort -k 2 >DEBIAN/md5sums)

rm -f "$build"/batchyard_*.deb
dpkg-deb --root-owner-group --build "$root" "$build/batchyard_${version}_$architecture.deb"
