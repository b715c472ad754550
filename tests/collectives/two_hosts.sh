#!/usr/bin/env bash
# DDP on two hosts, which are network namespaces with a veth pair between them. It must give the bits of one host, and
# name its peer when the link is cut. It needs root, iproute2 and the environments of `make clients`, so CI leaves it out.
set -euo pipefail
cd "$(dirname "$0")/../.."
product=${1:-Ascend910B3}
hosts=("aclnn-$$-0" "aclnn-$$-1")
logs=$(mktemp -d)

clean_up() {
    for host in "${hosts[@]}"; do
        ip netns pids "$host" | xargs -r kill -9
        ip netns delete "$host"
    done
    rm -r "$logs"
}
trap clean_up EXIT

for host in "${hosts[@]}"; do ip netns add "$host"; done
ip -n "${hosts[0]}" link add wire type veth peer name wire netns "${hosts[1]}"
for node in 0 1; do
    ip -n "${hosts[node]}" address add "10.77.0.$((node + 1))/24" dev wire
    ip -n "${hosts[node]}" link set lo up
    ip -n "${hosts[node]}" link set wire up
done

# Takes a host's number, and then torchrun's arguments. No HCCL variable is set.
torchrun_on() {
    ip netns exec "${hosts[$1]}" timeout 200 .venv/bin/pyaclnn run --soc "$product" -- build/clients/bin/torchrun "${@:2}"
} > "$logs/$1" 2>&1

# Takes the ranks on each host, and the steps.
start_on_both() {
    for node in 0 1; do
        torchrun_on $node --nnodes 2 --node-rank $node --master-addr 10.77.0.1 --nproc-per-node "$1" \
            examples/train_distributed.py "$2" &
    done
}

torchrun_on 0 --nproc-per-node 4 examples/train_distributed.py 100
on_one=$(grep ' ranks: ' "$logs/0")
start_on_both 2 100
wait
on_two=$(grep ' ranks: ' "$logs/0")
printf 'One host:  %s\nTwo hosts: %s\n' "$on_one" "$on_two"
[ "$on_one" = "$on_two" ]

sent_packets() { ip netns exec "${hosts[0]}" cat /sys/class/net/wire/statistics/tx_packets; }
under_way=$(($(sent_packets) + 2000))
start_on_both 1 100000000
while [ "$(sent_packets)" -lt $under_way ] && [ -n "$(jobs -r)" ]; do sleep 0.2; done
ip -n "${hosts[1]}" link set wire down
SECONDS=0
for node in 0 1; do
    until grep -m 1 -o "Hccl[^:]* failed on rank $node .* rank $((1 - node)) has ended, or the link to it is cut" "$logs/$node"; do
        [ $SECONDS -lt 60 ] || { cat "$logs/$node"; exit 1; }
        sleep 0.2
    done
done
echo "Both hosts named the cut within $((SECONDS + 1)) seconds."
