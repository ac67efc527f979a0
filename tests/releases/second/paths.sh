# shellcheck shell=bash source-path=SCRIPTDIR
# The tether, steering by examples, trajectories and pictures.
source "$(dirname "$0")/../checks.sh"

geodesica import globe.onnx --codes codes.npy --tether 0.01 -o globe
geodesica path globe --pairs places.npy --tether 0 --start auto | each length 'x > 1.036 && x < 1.058'
geodesica curvature globe starts.npy --tolerance 0.05 | each status 'x == "converged"'
geodesica density globe starts.npy points.npy --bandwidth 0.5 | rows 3
roughly geodesica sample globe --from metric --count 40 --radius 1 -o drawn.npy
geodesica distances globe starts.npy --shard 0/2 -o part0
exits 3 geodesica mean globe --time-limit 1e-9 -o mean.npy | each status 'x == "time_limit"'

geodesica import decoder.onnx --codes codes.npy --labels labels.csv -o space
path() { geodesica path space --from 0 --to 1 "$@" | each length 'x > 0'; }
path --compare --frames 4 --movie film.gif
holds film.gif GIF8
path --through-data -o curve.npy
path --avoid-like examples.npy --tether 1 2>notes.txt
holds notes.txt separation
path --prefer-like photos/cats
path --typical

cat >recipe.toml <<'END'
term = [
  {kind = "features", network = "model.onnx", output = "p"},
  {kind = "euclidean"},
  {kind = "likeness", data = "examples.npy", wish = "avoid", strength = 10, typical = 50},
  {kind = "likeness", label = 0, wish = "prefer"},
  {kind = "contrast", typical = 0.2, weight = 2},
]
END
geodesica tensor space starts.npy --metric recipe.toml -o tensors.npy
shape tensors.npy "3, 2, 2"

geodesica encode space photos -o found.npy | rows 12
seq -s, 1000 1063 >far.csv
exits 3 geodesica encode space far.csv -o found.npy | each status 'x == "out_of_range"'

geodesica pseudotime space --root 0 -o times.npy | has error status
shape times.npy 60
geodesica pseudotime space --root-label 0 -o times.npy
geodesica trends space --root 0 --to-label 2 --paths 2 --top 2 --plot trends.png -o trends.csv |
  has start end highest position change peak
holds trends.png PNG
geodesica trends space --root-label 0 --to 4,7 --features 3,5 --shortest --data images.npy | rows 2

geodesica report space --layers none --color-by ages.npy --thumbnails 5 --embedding umap.npy -o map.pdf
holds map.pdf %PDF

geodesica counterfactual space some_images.npy --classifier model.onnx --target 1 --probability 0.8 --typical \
  --strip answers.png -o answers.npy | each status 'x == "converged"'
shape answers.npy "2, 8, 8"
geodesica counterfactual space starts.npy --latent --classifier model.onnx --target 1 -o answers.npy
shape answers.npy "3, 2"
