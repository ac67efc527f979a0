# shellcheck shell=bash source-path=SCRIPTDIR
# Earlier paths, obstacles, fates, and what a folder keeps.
source "$(dirname "$0")/../checks.sh"

geodesica import decoder.onnx --codes codes.npy --labels labels.csv --data images.npy --keep-data --resolution 0 -o space
geodesica path space --from 0 --to 1 --details -o curve.npy | has route starts segments passes tether_share ending
geodesica path space --from 0 --to 1 --initial curve.npy --details | each route 'x == "initial"'
roughly geodesica path space --from 0 --to 1 --stay-near-data --strength 2 | rows 1
geodesica density space starts.npy --log | rows 3
roughly geodesica pseudotime space --root 0 --shortest | rows 60
roughly geodesica fates space --root 0 --to 1,2 -o fates.npy | has end share status
shape fates.npy '60, 2'

roughly geodesica fit flowers.csv --label-column species --dim 2 --epochs 1 --no-standardize --encoding cp1252 \
  --missing-values NA -o table
echo '((a,b)c,d)e;' >tree.nwk
geodesica hierarchy fit tree.nwk --dim 2 --epochs 2 -o model
geodesica hierarchy query model a --ancestors | has depth
