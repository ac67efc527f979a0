# shellcheck shell=bash source-path=SCRIPTDIR
# Hierarchies, flows and explanations.
source "$(dirname "$0")/../checks.sh"

geodesica hierarchy fit edges.tsv --dim 5 --epochs 20 -o model
geodesica hierarchy score model | rows 1
geodesica hierarchy query model dog | has depth is_a
geodesica hierarchy query model dog --ancestors | has depth is_a
geodesica hierarchy query model dog cat animal | rows 3
geodesica hierarchy export model -o vectors.txt
[[ $(head -1 vectors.txt) == "36 5" ]]
geodesica hierarchy export model -o nodes.npy
shape nodes.npy "36, 5"
geodesica report model --figure disk -o disk.svg

hierarchy() { geodesica hierarchy fit --epochs 2 -o other "$@"; }
hierarchy downward.csv --parent-first --optimizer adam
hierarchy similarities.npy --similarity --names names.txt --optimizer sgd
hierarchy more.tsv --extend model
for geometry in poincare lorentz euclidean translational; do hierarchy edges.tsv --geometry $geometry; done
geodesica hierarchy split edges.tsv -o train.tsv --held-out test.tsv
hierarchy train.tsv --no-closure
geodesica hierarchy score other --held-out test.tsv | rows 1

flow() { geodesica flow fit --epochs 1 --blocks 2 --hidden 8 -o flow "$@"; }
for model in autoregressive residual coupling spline; do flow data.npy --model $model; done
geodesica flow sample flow --count 20 -o samples.npy
shape samples.npy "20, 2"
geodesica flow log-prob flow data.npy | rows 60
geodesica flow encode flow data.npy -o normal.npy
geodesica flow decode flow normal.npy -o again.npy
shape again.npy "60, 2"
geodesica flow export flow -o exported.onnx
geodesica import exported.onnx -o exported
flow images.npy --architecture dense
for bounds in -1:1,-2: bounds.npy; do flow data.npy --bounds=$bounds; done
for summary in set series; do flow data.npy --given sets.npy --summary $summary; done
geodesica flow sample flow --given set.npy --count 20 -o samples.npy

flow theta.npy --given x.npy --bounds=-1:1
geodesica flow sample flow --given observation.npy --count 20 -o samples.npy
shape samples.npy "20, 2"
geodesica flow check flow >check.csv
has coverage_50 coverage_80 coverage_95 histogram p_value <check.csv
holds check.csv all,
geodesica flow check flow data.npy --given simulated.npy | each coverage_95 'x > 0.5'
for figure in corner samples ranks coverage; do
  geodesica report flow --given observation.npy --figure $figure -o $figure.svg
done
geodesica flow abc theta.npy x.npy --given observation.npy -o accepted.npy
shape accepted.npy "100, 2"

geodesica classifier fit images.npy --labels labels.npy --beta 5 --epochs 1 -o classifier
geodesica classifier predict classifier some_images.npy --heat-maps heat.npy -o posteriors.npy |
  has class probability outlier_score
shape heat.npy "2, 3, [0-9]*, [0-9]*"
shape posteriors.npy "2, 3"
geodesica report classifier --data images.npy --figure heat-maps -o heat.png
[[ -s classifier/classes.csv ]]
geodesica import decoder.onnx --codes codes.npy --labels labels.csv -o space
printf '[[term]]\nkind = "cost"\nclassifier = "classifier/classifier.onnx"\nclass = 2\n' >recipe.toml
geodesica tensor space point.npy --metric recipe.toml -o tensor.npy

geodesica disentangle flowers.csv --label-column species --epochs 1 -o sources | rows 3
roughly geodesica report sources --from 0 --to 1 --layers traversals --figure traversals -o axes.png

geodesica concept list space | rows 3
geodesica concept list space points.npy
printf '%s\n' round 'round;red' red >tags.csv
geodesica concept list space --examples starts.npy --labels tags.csv | rows 2
geodesica concept move space 2 starts.npy --amount 0.5 -o moved.npy
geodesica concept move space 2 starts.npy --straight -o moved.npy

geodesica similarity fit images.npy --triplets triplets.npy --epochs 1 -o similarity
geodesica similarity fit images.npy --labels labels.npy --geometry poincare --dim 4 --epochs 1 -o similarity
geodesica similarity encode similarity images.npy -o embedded.npy
geodesica neighbors poincare:4 embedded.npy -k 3 | rows 180
