#!/usr/bin/env bash
# namespaces.sh MPIEXEC PROGRAM...: runs two ranks, each in a network namespace of its own, joined by a virtual cable.
# The caller has made private network and mount namespaces, so nothing here touches the machine's network.
set -euo pipefail

mount -t tmpfs tmpfs /run
ip link set lo up
ip link add switch type bridge
ip link set switch up
for node in 1 2; do
  ip netns add "node$node"
  ip link add "port$node" type veth peer name cable netns "node$node"
  ip link set "port$node" master switch up
  ip -n "node$node" address add "192.0.2.$node/24" dev cable
  ip -n "node$node" link set cable up
  ip -n "node$node" link set lo up
done

# Each rank also gets its own view of the devices and its own host name, so that MPI takes it for another machine.
enter='exec ip netns exec "node$((PMI_RANK + 1))" unshare --uts sh -c "hostname node$((PMI_RANK + 1)); exec \"\$@\"" - "$@"'
export MPIR_CVAR_NOLOCAL=1 UCX_TLS=self,tcp UCX_NET_DEVICES=cable
timeout --kill-after=5 300 "$1" -n 2 bash -c "$enter" - "${@:2}"

# The ranks must have talked over the cable.
[[ $(ip netns exec node1 cat /sys/class/net/cable/statistics/tx_packets) -gt 20 ]]
