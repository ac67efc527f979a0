#!/usr/bin/env bash
# Usage: demo.sh PROGRAM FOLDER. From pictures of shoes and bags to straight, shortest and steered paths between them.
set -euo pipefail
program=$1 out=$2 data=/usr/share/datasets/fashion-mnist
mkdir -p "$out"

echo "Training a VAE on sneakers (7), bags (8) and ankle boots (9)"
"$program" fit $data/train-images-idx3-ubyte.gz --labels $data/train-labels-idx1-ubyte.gz --classes 7,8,9 \
  --dim 2 -o "$out/space"

echo "Paths from sneakers to bags, told to avoid boots"
"$program" path "$out/space" --from 3,7,11 --to 6,12,23 --avoid 9 --compare --frames 14 --strip "$out/paths.png"
echo "$out/paths.png has three rows for each pair: the straight line, the shortest path and the steered one."

echo "The same on a map"
"$program" report "$out/space" --from 3,7,11 --to 6,12,23 --avoid 9 --title "Sneakers to bags, avoiding boots" \
  -o "$out/page.html" >/dev/null || [[ $? == 3 ]]
echo "Open $(realpath "$out/page.html") in a browser."
