#!/bin/sh
# Runs a command, and prints its messages and then its exit status.
"$@" 2>&1
echo "status $?"
