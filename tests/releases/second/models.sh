# shellcheck shell=bash source-path=SCRIPTDIR
# Data in the disk, and inference.
source "$(dirname "$0")/../checks.sh"

geodesica hierarchy fit edges.tsv --dim 2 --optimizer polar --random-start --epochs 2 -o model
geodesica hierarchy score model | each map 'x > 0 && x <= 1'
geodesica hierarchy embed flowers.csv --label-column species --standardize -o disk
geodesica report disk -o disk.png
holds disk.png PNG
geodesica hierarchy embed gaps.npy --distances --names names.txt --root row3 --neighbors 5 -o disk
geodesica hierarchy query disk row3 | sed -n 1,2p | each depth 'x < 1e-6'

flow() { geodesica flow fit --epochs 1 --blocks 2 --hidden 8 -o flow "$@"; }
flow applicants.csv --categorical auto
geodesica flow sample flow --count 5 -o samples.csv
each sex 'x == "f" || x == "m"' <samples.csv
for missing in failed simulated random; do flow data.npy --given gappy.npy --missing $missing; done
flow models.csv --given simulated.npy --categorical auto
geodesica flow probabilities flow --given observation.npy | rows 2

flow theta.npy --given x.npy
geodesica flow check flow --near observation.npy | has coverage_50 p_value
for figure in local predictive; do
  geodesica report flow --given observation.npy --predicted simulated.npy --figure $figure -o $figure.svg
done
