#!/bin/sh
# Under share/install-packages, a package's scripts find this in place of Debian's tool of the same name.
echo "Leaving services as they are: not running ${0##*/} $*"
