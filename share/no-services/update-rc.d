#!/bin/bash
# Under share/install-packages, a package's scripts find this in place of Debian's tool of the same name.
# An init script that a new package registers is left disabled.
set -euo pipefail
PATH=${PATH#*:}

update-rc.d "$@"
if [[ " $JCL_KEPT_PACKAGES " != *" $DPKG_MAINTSCRIPT_PACKAGE "* && ${2:-} == defaults ]] &&
    compgen -G "/etc/rc[S2-5].d/S??$1" >/dev/null; then
    update-rc.d "$1" disable
fi
