# shellcheck shell=bash source-path=SCRIPTDIR
# Paths, steering, geometry and pages.
source "$(dirname "$0")/../checks.sh"

digits=examples/digits2
geodesica import $digits/decoder.onnx --codes $digits/codes.npy --labels $digits/labels.npy -o digits
geodesica path digits --from 0 --to 1500 --avoid 2 --strip path.png -o curve.npy | each status 'x == "converged"'
holds path.png PNG
shape curve.npy "1, [0-9]*, 2"

# The great circle is 1.0467 long, and the straight line 1.1147.
geodesica import globe.onnx --codes codes.npy -o globe
geodesica path globe --pairs places.npy | each length 'x > 1.036 && x < 1.058'
geodesica path globe --pairs places.npy --tolerance 0.002 | each error 'x <= 0.0021'
for start in roadmap straight; do
  geodesica path globe --pairs places.npy --start $start --time-limit 600 | each length 'x > 1.036 && x < 1.058'
done
exits 3 geodesica path digits --from 0 --to 1500 --time-limit 1e-9 | each status 'x == "time_limit"'

geodesica import noisy.onnx --codes codes.npy --labels labels.csv -o space
geodesica path space --pairs pairs.npy -o curves.npy | has length error status
shape curves.npy "3, [0-9]*, 2"
geodesica path space --from 0,7 --to 15,12 --compare --frames 4 --strip paths.png | rows 2
geodesica path points.csv --from 0 --to 59 --stay-near-data -o curve.npy | rows 1

path() { geodesica path space --from 0 --to 1 "$@" | each length 'x > 0'; }
path --via 4,7
path --via point.npy
path --classify model.onnx --frames 3
path --avoid 1 --avoid 2 --prefer 0 --stay-near-data
for noise in relaxed exact sampled none; do path --avoid 2 --noise $noise; done

cat >recipe.toml <<'END'
[projection]
components = 4

[[term]]
kind = "cost"
label = "2"

[[term]]
kind = "support"
weight = 0.5
END
path --metric recipe.toml
geodesica metric space --metric recipe.toml -o fitted
path --metric fitted

cat >every_key.toml <<'END'
noise = "sampled"
draws = 2
projection = {matrix = "projection.npy"}
term = [
  {kind = "euclidean"},
  {kind = "support", model = "rbf", label = 0, clusters = 3, components = 2, bandwidth = 1, alpha = 1, epsilon = 0.1},
  {kind = "support", model = "gmm", clusters = 2, data = "images.npy", points = 40},
  {kind = "cost", centers = "centers.npy", bandwidth = 0.5, strength = 2},
  {kind = "cost", data = "images.npy", labels = "labels.csv", label = 1, clusters = 2, components = 2},
  {kind = "cost", classifier = "model.onnx", class = 1, strength = 2},
  {kind = "cost", classifier = "model.onnx", class = [0, 1]},
  {kind = "local_covariance", label = 1, bandwidth = 1, epsilon = 0.1},
  {kind = "local_lda", groups = [[0, 1], [2]], clusters = 2, bandwidth = 1, neighbors = 20, rounds = 1, epsilon = 1},
  {kind = "local_lda", groups = [[0], [1], [2]], centers = "centers.npy"},
  {kind = "mixture", centers = "centers.npy", matrices = "matrices.npy", bandwidth = 1},
  {kind = "mixture", centers = "centers.npy", matrices = "diagonals.npy", bandwidth = 1},
  {kind = "mixture", groups = [[0, 1], [2]], clusters = 2, neighbors = 10, bandwidth = 1},
  {kind = "mixture", groups = [[0, 1], [2]], centers = "centers.npy"},
]
END
geodesica tensor space starts.npy --metric every_key.toml -o tensors.npy
shape tensors.npy "3, 2, 2"

geodesica log-volume globe starts.npy | rows 3
geodesica curvature globe starts.npy | has error status
geodesica exp globe starts.npy vectors.npy -o ends.npy | has error status
geodesica log globe --pairs pairs.npy -o velocities.npy | has error status
geodesica transport globe vectors.npy --pairs pairs.npy -o moved.npy | has error status
for file in ends velocities moved; do shape $file.npy "3, 2"; done

# between SPACE A B LENGTH
between() {
  echo "$2" >a.csv
  echo "$3" >b.csv
  geodesica distances "$1" a.csv b.csv -o length.csv
  (echo length && cat length.csv) | each length "(x - $4) ^ 2 < 1e-8"
}
between euclidean:2 0,0 3,4 5
between sphere:2 1,0,0 0,1,0 1.570796
between poincare:2 0,0 0.5,0 1.098612
between lorentz:2 1,0,0 1.25,0.75,0 0.693147
between sphere:2,euclidean:3 1,0,0,0,0,0 1,0,0,1,2,2 3

geodesica report space --from 0 --to 1 --avoid 2 --layers none --classify model.onnx --title Mine -o page.html -o map.png
holds page.html Mine
holds map.png PNG
roughly geodesica report space --pairs pairs.npy --layers means,clusters,density,samples -o map.svg
holds map.svg "<svg"
for figure in map paths traversals concepts; do
  roughly geodesica report space --layers traversals,concepts --figure $figure -o $figure.svg
done

exec {address}< <(exec geodesica explore space)
server=$!
trap 'kill $server' EXIT
read -r -u "$address"
[[ $REPLY == http://127.0.0.1:* ]]
