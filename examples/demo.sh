#!/usr/bin/env bash
# Usage: demo.sh PROGRAM FOLDER. From pictures of clothes to straight, shortest and steered paths between them.
set -euo pipefail
program=$1 out=$2 data=/usr/share/datasets/fashion-mnist
mkdir -p "$out"

echo "Training a VAE on T-shirts (0), trousers (1), dresses (3) and ankle boots (9)"
"$program" fit $data/train-images-idx3-ubyte.gz --labels $data/train-labels-idx1-ubyte.gz --classes 0,1,3,9 \
  --dim 2 -o "$out/space"

echo "Paths from T-shirts to trousers, told to avoid dresses"
"$program" path "$out/space" --from 1,2,5 --to 8,11,16 --avoid 3 --compare --frames 14 --strip "$out/paths.png"
echo "$out/paths.png has three rows for each pair: the straight line, the shortest path and the steered one."

echo "The same on a map"
"$program" report "$out/space" --from 1,2,5 --to 8,11,16 --avoid 3 --title "Clothes, avoiding dresses" \
  -o "$out/page.html" >/dev/null || [[ $? == 3 ]]
echo "Open $(realpath "$out/page.html") in a browser."
