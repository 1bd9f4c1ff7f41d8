# shellcheck shell=bash
# A home folder with Rust, Python and Node where their version managers put them, and a real project for each.
home=$LATHE_TEST_TOOLS/toolchain-home
[ ! -e "$home/ready" ] || exit 0
rm -rf "$home"
mkdir -p "$home"/{.rustup/toolchains,.cargo/bin,.nvm/versions/node/v/{bin,lib/node_modules},src}
copy() { cp -al "$1" "$2" 2>/dev/null || { rm -rf "$2" && cp -a "$1" "$2"; }; }
project() { cp -a "$(python3 benches/harness.py "$1")" "$home/src/$2"; }
project crate:walkdir@2.5.0 walkdir
project pypi:toolz==1.0.0 toolz
project npm:shell-quote@1.7.3 shell-quote

copy "$(rustc --print sysroot)" "$home/.rustup/toolchains/local"
printf 'version = "12"\ndefault_toolchain = "local"\n' >"$home/.rustup/settings.toml"
cp "$(command -v rustup)" "$home/.cargo/bin/"
for proxy in cargo rustc rustdoc; do ln -s rustup "$home/.cargo/bin/$proxy"; done
(cd "$home/src/walkdir" && CARGO_HOME=$home/.cargo cargo fetch -q)

micromamba create -y -q -p "$home/tools/python" -c conda-forge python=3.12 >/dev/null
"$home/tools/python/bin/python" -m venv "$home/src/toolz/.venv"
"$home/src/toolz/.venv/bin/pip" install -q pytest -e "$home/src/toolz"

node=$home/.nvm/versions/node/v
cp "$(command -v node)" "$node/bin/"
copy "$(dirname "$(readlink -f "$(command -v npm)")")/.." "$node/lib/node_modules/npm"
ln -s ../lib/node_modules/npm/bin/npm-cli.js "$node/bin/npm"
(cd "$home/src/shell-quote" && npm install -s --ignore-scripts --no-audit)
touch "$home/ready"
