# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# shellcheck source=tests/vm/host/basics.sh
. "${BASH_SOURCE[0]%/*}/basics.sh"
