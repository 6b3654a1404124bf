#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Holds a job before and after its command, so that its tracer can be measured at both points.
# It talks over two FIFOs, since srun and the tracers each have their own use for standard output.
#
#   gate.sh ORDERS REPLIES COMMAND...
exec <"$1" >"$2"
shift 2
echo ready
read -r _
"$@" </dev/null
echo "status=$?"
read -r _
