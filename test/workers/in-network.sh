#!/bin/sh
# Runs a command in a network namespace of its own, so that the workers' tests touch no network of this machine.
# The servers listen at 10.77.0.1 in there.
[ "$(id -u)" = 0 ] || user=--map-root-user
PATH="$PATH:/usr/sbin:/sbin" exec unshare $user --net sh -ec \
  'ip link set lo up; ip address add 10.77.0.1/32 dev lo; MUSTER_TEST_HUB=10.77.0.1 exec "$@"' sh "$@"
