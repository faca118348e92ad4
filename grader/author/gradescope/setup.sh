#!/usr/bin/env bash
# Gradescope runs this once, as root, when it builds the image. It expects Ubuntu.
set -euo pipefail
umask 022
cd "$(dirname "$0")"
source ./settings.sh

apt-get update
DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends ca-certificates libseccomp2 python3-venv

# The image's Python is too old, and Gradescope's own harness needs it as it is.
# uv fetches a second one, into /opt because the answers' user cannot read root's home.
prefix=/opt/stepgrader
export UV_PYTHON_INSTALL_DIR=$prefix/python UV_NO_CACHE=1
python3 -m venv $prefix/tools
$prefix/tools/bin/pip install --no-cache-dir 'uv>=0.8,<1'
$prefix/tools/bin/uv venv --no-project --managed-python --python "$python_version" $prefix/venv
$prefix/tools/bin/uv pip install --python $prefix/venv/bin/python --torch-backend cpu --compile-bytecode \
    --requirements requirements.txt

useradd --system --no-create-home --shell /usr/sbin/nologin stepgrader

# Fail now, and not at the first submission, if that user cannot run this Python.
cd /
runuser -u stepgrader -- $prefix/venv/bin/python -I -c 'import pyseccomp, torch'
