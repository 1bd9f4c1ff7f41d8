# shellcheck shell=bash
# Runs as the only job of a guest with real systemd. /opt holds the prefix, with release $A current and $B and $BAD
# staged, and the files that `guest.rs` put beside it.
set -Eeuo pipefail
trap 'echo "FAILED at line $LINENO: $BASH_COMMAND; last reply: ${reply-}"; journalctl --no-pager -n 40' ERR
# shellcheck source=/dev/null
. /opt/releases.env
export PATH=/opt/lathe/bin:$PATH HOME=/root SYSTEMD_COLORS=0 LATHE_RELEASE_CHECK_SECONDS=120
# Everything is slow under emulation, and each reload would run the generators.
rm /usr/lib/systemd/system-generators/{podman,systemd-[!r]}* /usr/lib/systemd/user-generators/*
systemctl set-environment LATHE_RELEASE_CHECK_SECONDS=120
systemctl start dbus

step() { echo "== $SECONDS s: $*"; }
await() { for _ in {1..240}; do "$@" && return; sleep 0.5; done; return 1; }
drop_in() { mkdir -p "/run/systemd/system/$1.d"; printf '%b' "$2" >"/run/systemd/system/$1.d/test.conf"; systemctl daemon-reload; }
port=8000 token=/etc/lathe/token
call() {
    echo "Authorization: Bearer $(<$token)" | curl -sS --fail-with-body -m 120 "http://127.0.0.1:$port/mcp" -H @- \
        -H 'Accept: application/json, text/event-stream' -H 'Content-Type: application/json' \
        -d "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/call\",\"params\":{\"name\":\"$1\",\"arguments\":${2:-{\}}}}"
}
says() { reply=$("${@:2}" || :); [[ $reply == *"$1"* ]]; }
answers() { says "release $1" call health_check; }
journal_has() { says "$1" journalctl --no-pager -o cat "${@:2}"; }
settled() { [[ $(readlink /opt/lathe/served) == *$1 && ! -e /opt/lathe/moved && -z $(systemctl list-jobs --no-legend 'lathe*') ]]; }

step install
lathe deploy render-mcp >/dev/null
project="/srv/my 100% \$HOME app"
git init -q -b main "$project"
echo 'def greet(): pass' >"$project/app.py"
commit() { git -C "$project" add -A && git -C "$project" -c user.name=test -c user.email=test@example.invalid commit -qm step; }
commit
lathe deploy units install --project "$project"
answers "$A"
says app.py call search_symbol '{"query":"greet"}'
call record_lesson '{"summary":"kept over a promote"}' >/dev/null
[[ $(stat -c %a $token) == 600 && $(curl -s -o /dev/null -w '%{http_code}' http://127.0.0.1:8000/mcp) == 401 ]]
says "release $A: serving" systemctl show -P StatusText lathe
await journal_has 'search_symbol: ok' LATHE_TOOL=search_symbol LATHE_RELEASE="$A"
exposure=$(systemd-analyze security --threshold=20 lathe.service)
echo "${exposure##*Overall}"
[[ -z $(systemd-analyze verify --man=no --recursive-errors=no /etc/systemd/system/lathe{.,-}*[^d] 2>&1) ]]

step "the manual's token rotation, backup and restore"
cp $token /run/old-token
sh -e /opt/manual/rotate
token=/run/old-token says unauthorized call health_check
sh -e /opt/manual/back-up
answers "$A"
[[ $(stat -c %a $token lathe.tgz) == $'600\n600' ]]
cp $token /run/old-token
lathe deploy units remove >/dev/null
rm -r /etc/lathe /var/lib/{lathe,private} /opt/lathe/audit.log
sh -e /opt/manual/restore
lathe deploy units install --project "$project" >/dev/null
token=/run/old-token says 'kept over' call recall_lessons '{"query":"promote"}'
says 'recorded #2' call record_lesson '{"summary":"written after a restore"}'

step promote, and promote a release that fails under the unit, while a client calls
(while [ ! -e /run/enough ]; do call health_check 2>&1 || :; echo; sleep 0.2; done >/run/calls) &
client=$!
await grep -q "release $A" /run/calls
lathe deploy promote "$B"
await settled "$B"
answers "$B"
lathe deploy promote "$BAD" >/dev/null
await grep -q "\"action\":\"rollback\",\"release\":\"$B\".*$BAD did not become ready" /opt/lathe/audit.log
await journal_has "rolled back, since release $BAD did not become ready" -u lathe-follow
await settled "$B"
touch /run/enough
wait $client
grep -q "release $B" /run/calls
if grep -v -e "release $A" -e "release $B" /run/calls; then false; fi
echo "$(wc -l </run/calls) calls, none failed"
says 'kept over' call recall_lessons '{"query":"promote"}'

step verify identity, which fails once the unit executes anything else
systemctl start lathe-verify.service
await journal_has "[ok] unit: the system's lathe.service executes the current release" -u lathe-verify
drop_in lathe.service "[Service]\nExecStart=\nExecStart=/opt/lathe/releases/$A/bin/lathe mcp serve --http\nWatchdogSec=10\n"
rm /etc/systemd/system/lathe-follow.service
systemctl daemon-reload
systemctl restart lathe
says '[FAIL] unit' lathe deploy verify-identity

step hang
kill -STOP "$(systemctl show -P MainPID lathe)"
answers "$A"
await journal_has 'Watchdog timeout' -u lathe
rm -r /run/systemd/system/lathe*

step the sandbox drop-in
useradd -m dev
lathe deploy units install --project "$project" --sandbox --run-as dev
says 'def greet' call execute_in_sandbox '{"command":"cat app.py"}'
says 'kept over' call recall_lessons '{"query":"promote"}'
systemd-analyze security lathe.service | tail -1

step "the gate's timer"
systemctl start lathe-gate.service
[[ $(systemctl show -P ActiveState lathe-gate) == inactive ]]
podman import -q /opt/busybox.tar localhost/busybox:test
cat >/etc/lathe/config.toml <<TOML
[gate]
repository = '$project'
image = "localhost/busybox:test"
command = "grep greet app.py"
build = "cp /opt/next/lathe built"
artifact = "built"
mounts = ["/opt/next"]
min_free_mb = 100
TOML
drop_in lathe-gate.timer '[Timer]\nOnActiveSec=1\nAccuracySec=1\n'
systemctl restart lathe-gate.timer
await says activating systemctl show -P ActiveState lathe-gate
# This joins the run that the timer began, and waits for it.
systemctl start lathe-gate.service
journal_has "$C" -u lathe-gate
await settled "$C"
answers "$C"

step remove
lathe deploy units remove
[[ -z $(systemctl list-units --all --no-legend 'lathe*') && -z $(find /etc/systemd -name 'lathe*') ]]

step user scope
chown -R dev: /opt/lathe "$project"
systemctl start user@1000.service
as_dev() { runuser -u dev -- env HOME=/home/dev XDG_RUNTIME_DIR=/run/user/1000 "$@"; }
as_dev systemctl --user set-environment LATHE_RELEASE_CHECK_SECONDS=120
as_dev /opt/lathe/bin/lathe -C / deploy units install --project "$project" --listen 8001
port=8001 token=/home/dev/.config/lathe/token
answers "$C"
as_dev /opt/lathe/bin/lathe deploy rollback
await settled "$B"
answers "$B"
exposure=$(as_dev systemd-analyze --user security --threshold=20 lathe.service)
echo "${exposure##*Overall}"
as_dev /opt/lathe/bin/lathe deploy units remove

step Quadlet
QUADLET_UNIT_DIRS=/opt/quadlet says 'ExecStart=/usr/bin/podman run' /usr/libexec/podman/quadlet -dryrun
echo RESULT=PASS
