#!/bin/sh
# enter.sh FOLDER LAYERS NAME ro|rw [SOURCE:TARGET:ro|rw]... -- COMMAND...
# As the first process of new namespaces: makes a root of the layers, with its changes in FOLDER, and becomes COMMAND there.
set -eu

folder=$1 layers=$2 name=$3 access=$4
shift 4
root=$folder/root
mkdir -p "$root" "$folder/changes" "$folder/work"
mount -t overlay -o "lowerdir=$layers,upperdir=$folder/changes,workdir=$folder/work,volatile" overlay "$root"
cd "$root"
hostname "$name"
echo "$name" >etc/hostname

# The kernel's settings and devices are the machine's, and stay out of reach.
mount -t proc proc proc
mount --bind -o ro proc/sys proc/sys
mount -t sysfs -o ro sysfs sys
mount -t tmpfs -o mode=755 tmpfs dev
cp -a /dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty /dev/fd /dev/stdin /dev/stdout /dev/stderr dev
mkdir dev/pts dev/shm
mount -t devpts -o newinstance,ptmxmode=666,gid=5,mode=620 devpts dev/pts
ln -s pts/ptmx dev/ptmx
mount -t tmpfs tmpfs dev/shm
[ -z "${OWN_CGROUP:-}" ] || mount -t cgroup2 cgroup2 sys/fs/cgroup

while [ "$1" != -- ]; do
    source=${1%%:*} rest=${1#*:}
    target=.${rest%:*}
    mkdir -p "$(dirname "$target")"
    if [ -d "$source" ]; then mkdir -p "$target"; else touch "$target"; fi
    mount --bind -o "${rest##*:}" "$source" "$target"
    shift
done
shift
mount -o "remount,bind,$access" .

pivot_root . .
umount -l .
cd /
echo entered >&3
exec setpriv --bounding-set=-audit_control,-audit_read,-sys_module,-sys_rawio,-sys_time,-syslog "$@" 3>&-
