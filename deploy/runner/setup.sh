#!/bin/bash
# Prepares a Debian 12 or Ubuntu 24.04 machine, or later, to rerun reports. Run it as root from a checkout,
# and again to upgrade. Its arguments go to `llvm-triage toolchains install`.
# Registering the machine with GitHub comes after: see docs/runner.md.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
prefix=/opt/llvm-triage-runner
settings=/etc/llvm-triage/runner.toml
user=llvm-runner

apt-get update
# Applications often need BLAS and LAPACK. Without libelf, a build of LLVM silently omits the AMDGPU plugin.
apt-get install --yes bubblewrap build-essential ca-certificates ccache cmake cvise git libblas-dev \
    libelf-dev liblapack-dev ninja-build python3-venv xz-utils zstd

id "$user" &>/dev/null || useradd --create-home --shell /bin/bash "$user"
for group in render video; do
    if getent group "$group" >/dev/null; then usermod --append --groups "$group" "$user"; fi
done

# Owned by root, so that no job can change the code that confines the next one.
python3 -m venv "$prefix"
"$prefix/bin/pip" install --requirement "$here/requirements.txt"
"$prefix/bin/pip" install --no-deps --force-reinstall "$here/../.."
# For build-llvm alone: the newest LLVM needs a CMake that the distributions lack.
"$prefix/bin/pip" install "cmake>=3.31,<4"
install "$here/build-llvm.sh" "$prefix/bin/build-llvm"
[[ -e $settings ]] || install -D --mode=644 "$here/runner.toml" "$settings"

cat >/usr/local/bin/llvm-triage <<END
#!/bin/sh
# Runs as the runner's user, whose cache the jobs read.
cd / && exec runuser --user $user -- env TRIAGE_CONFIG=$settings $prefix/bin/llvm-triage "\$@"
END
chmod 755 /usr/local/bin/llvm-triage

# The timer stays off until the owner enables it: see docs/toolchains.md.
install -D --mode=644 --target-directory=/etc/systemd/system "$here"/llvm-triage-nightly.{service,timer}

(($#)) || set -- 14 15 16 18 19 22 --with flang,mlir
/usr/local/bin/llvm-triage toolchains install "$@"

cd /
runuser --user "$user" -- env TRIAGE_CONFIG="$settings" "$prefix/bin/python" -m bot.runner --check
