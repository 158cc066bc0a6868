#!/bin/sh
# Stands in for a test that this build leaves out, so that it is counted. Usage: skip.sh NAME REASON
echo "SKIP $1: $2"
exit 77
