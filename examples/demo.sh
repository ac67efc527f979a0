#!/usr/bin/env bash
# Usage: demo.sh PROGRAM FOLDER. Shortest paths between handwritten digits, through a 2-D VAE's decoder.
set -euo pipefail
program=$1 out=$2 example=$(dirname "$0")/digits2
mkdir -p "$out"
"$program" import "$example/decoder.onnx" --codes "$example/codes.npy" --labels "$example/labels.npy" -o "$out/space"
"$program" path "$out/space" --from 0,500,1000 --to 1500,1999,100 --strip "$out/paths.png"
echo "The decoded paths are in $out/paths.png"
