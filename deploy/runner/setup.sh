#!/bin/bash
# Prepares a Debian 12 or Ubuntu 24.04 machine, or later, to rerun reports. Run it as root from a checkout,
# and again to upgrade. Registering the machine with GitHub comes after: see docs/runner.md.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
prefix=/opt/llvm-triage-runner
settings=/etc/llvm-triage/runner.toml
user=llvm-runner

apt-get update
apt-get install --yes bubblewrap build-essential ca-certificates ccache clang cmake git ninja-build python3-venv

id "$user" &>/dev/null || useradd --create-home --shell /bin/bash "$user"
for group in render video; do
    if getent group "$group" >/dev/null; then usermod --append --groups "$group" "$user"; fi
done

# Owned by root, so that no job can change the code that confines the next one.
python3 -m venv "$prefix"
"$prefix/bin/pip" install --requirement "$here/requirements.txt"
"$prefix/bin/pip" install --no-deps --force-reinstall "$here/../.."
install "$here/build-llvm.sh" "$prefix/bin/build-llvm"
[[ -e $settings ]] || install -D --mode=644 "$here/runner.toml" "$settings"

cd /
runuser --user "$user" -- env TRIAGE_CONFIG="$settings" "$prefix/bin/python" -m bot.runner --check
