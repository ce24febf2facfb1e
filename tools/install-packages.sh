#!/bin/sh
# install-packages.sh [GOAL]...
# Installs the Debian or Ubuntu packages that building and those make goals need, and that this machine lacks.
set -eu

# What provides a need is looked for, not its package, so a copy from anywhere else is left alone.
#   Debian package        needed for                                kind     name
needs='
    gcc                   all                                       program  cc
    libc6-dev             all                                       header   stdio.h
    pkg-config            all                                       program  pkg-config
    protobuf-c-compiler   all                                       program  protoc-c
    luajit                all                                       program  luajit
    redis-server          all                                       program  redis-server
    libarchive-dev        all                                       library  libarchive
    libcurl4-openssl-dev  all                                       library  libcurl
    libczmq-dev           all                                       library  libczmq
    libglib2.0-dev        all                                       library  glib-2.0
    libhiredis-dev        all                                       library  hiredis
    libluajit-5.1-dev     all                                       library  luajit
    libmicrohttpd-dev     all                                       library  libmicrohttpd
    libpq-dev             all                                       library  libpq
    libprotobuf-c-dev     all                                       library  libprotobuf-c
    libsodium-dev         all                                       library  libsodium
    libsqlite3-dev        all                                       library  sqlite3
    libsystemd-dev        all                                       library  libsystemd
    libxml2-dev           all                                       library  libxml-2.0
    libxxhash-dev         all                                       library  libxxhash
    libyajl-dev           all                                       library  yajl
    libzmq3-dev           all                                       library  libzmq
    libzstd-dev           all                                       library  libzstd
    zlib1g-dev            all                                       library  zlib
    sqlite3               demo,test,bench                           program  sqlite3
    python3-venv          test,deploy-test,chaos,lint,format,bench  python   ensurepip
    postgresql            test,chaos,bench                          program  initdb
    chromium              test                                      program  chromium
    chromium-driver       test                                      program  chromedriver
    prometheus            test                                      program  promtool
    mandoc                test                                      program  mandoc
    curl                  test                                      program  curl
    unzip                 test                                      program  unzip
    tmux                  test                                      program  tmux
    zsh                   test                                      program  zsh
    dpkg-dev              deb                                       program  dpkg-shlibdeps
    debootstrap           deploy-test                               program  debootstrap
    git                   deploy-test                               program  git
    iproute2              chaos,deploy-test                         program  ip
    nftables              chaos                                     program  nft
    python3               fuzz                                      program  python3
    llvm                  coverage                                  program  llvm-cov
    clang                 fuzz,coverage                             program  clang
    libclang-rt-dev       fuzz,coverage                             runtime  fuzzer
    clang-format          lint,format                               program  clang-format
    clang-tidy            lint                                      program  clang-tidy
    node-typescript       lint                                      program  tsc
    lua-check             lint                                      program  luacheck
    shellcheck            lint                                      program  shellcheck
    default-jdk-headless  bench                                     program  javac
    maven                 bench                                     program  mvn
    zstd                  test,bench                                program  zstd
    mawk                  bench                                     program  mawk
'
goals=" all $* "

is_wanted() {
    for goal in $(echo "$1" | tr , ' '); do
        case $goals in *" $goal "*) return 0 ;; esac
    done
    return 1
}

is_present() {
    case $1 in
    program) command -v "$2" || ls /usr/lib/postgresql/*/bin/"$2" ;; # Debian keeps that server off the PATH.
    header) echo "#include <$2>" | cc -E - ;;
    library) pkg-config --exists "$2" ;;
    runtime) ls "$(clang -print-resource-dir)"/lib/*/libclang_rt."$2"* ;;
    python) python3 -c "import $2" ;;
    esac >/dev/null 2>&1
}

list_missing() {
    echo "$needs" | while read -r package wanted_for kind name; do
        if is_wanted "$wanted_for" && ! is_present "$kind" "$name"; then
            printf '  %-22s (%s %s)\n' "$package" "$kind" "$name"
        fi
    done
}

give_up() {
    printf '%s Install these, or their like, and run make again:\n%s\n' "$1" "$missing" >&2
    exit 1
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Batchyard starts private servers, so the system's own must neither start now nor at the next boot.
install_without_services() {
    wanted=$1
    new_services=
    for service in redis-server postgresql prometheus; do
        [ -e "/etc/init.d/$service" ] || new_services="$new_services $service"
    done
    policy=/usr/sbin/policy-rc.d
    if [ ! -e $policy ]; then
        trap 'as_root rm -f $policy' EXIT
        trap 'exit 130' HUP INT TERM
        printf '#!/bin/sh\nexit 101\n' | as_root tee $policy >/dev/null
        as_root chmod 755 $policy
    fi
    as_root apt-get update -qq || echo "Some package lists could not be updated; going on with the others." >&2
    # Later releases have promtool in a package of its own.
    if apt-cache show promtool >/dev/null 2>&1; then
        wanted=$(echo "$wanted" | sed 's/prometheus/promtool/')
    fi
    # shellcheck disable=SC2086 # One word for each package.
    as_root env DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 \
        apt-get install -qq --no-install-recommends --no-remove -o DPkg::Lock::Timeout=300 $wanted >/dev/null
    for service in $new_services; do
        [ ! -e "/etc/init.d/$service" ] || as_root /usr/sbin/update-rc.d "$service" disable >/dev/null
    done
}

missing=$(list_missing)
[ -n "$missing" ] || exit 0
command -v apt-get >/dev/null || give_up "This system has no apt-get."
[ "$(id -u)" = 0 ] || command -v sudo >/dev/null || give_up "You are not root, and there is no sudo."

packages=$(echo "$missing" | awk '{ printf "%s ", $1 }')
echo "Installing with apt-get, as root: $packages"
install_without_services "$packages"

missing=$(list_missing)
[ -z "$missing" ] || give_up "Some things still cannot be found."
