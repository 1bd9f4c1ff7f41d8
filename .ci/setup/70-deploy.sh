# shellcheck shell=bash
# strace for fault injection, Nix, and a guest with real systemd, which must never run on this machine's own kernel.
install() { apt-get install -y -qq --no-install-recommends "$@" >/dev/null; }
install strace debootstrap e2fsprogs nix-bin
# qemu is unpacked, since installing it can displace another version of qemu-utils.
mapfile -t libraries < <(apt-get -s install --no-install-recommends qemu-system-x86 | awk '/^Inst/ && $2 !~ /^qemu-/ {print $2}')
install "${libraries[@]}"

guest=$LATHE_TEST_TOOLS/guest
[ -e "$guest/ready" ] && exit
rm -rf "$guest"
mkdir -p "$guest"
cd "$guest" || exit
kernel=$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends: linux-image/ {print $2}')
apt-get download -qq qemu-system-{x86,common,data} seabios "$kernel" 2>/dev/null
for package in *.deb; do dpkg -x "$package" qemu && rm "$package"; done
debootstrap --variant=minbase --include=systemd,systemd-sysv,udev,dbus-user-session,libpam-systemd,kmod,git,curl,bubblewrap,podman,crun trixie root >/dev/null
rm -rf root/var/cache/apt root/var/lib/apt/lists root/usr/share/{doc,locale,man}
cp -a qemu/lib/modules root/usr/lib/
chroot root depmod "$(ls qemu/lib/modules)"
touch ready
