# shellcheck shell=bash source-path=SCRIPTDIR
# Importing a decoder, training one, and files.
source "$(dirname "$0")/../checks.sh"

geodesica import decoder.onnx --codes codes.npy --labels labels.csv -o space
geodesica info space
for extension in npy csv tsv txt; do geodesica decode space points.npy -o "decoded.$extension"; done
shape decoded.npy "12, 8, 8"
roughly geodesica encode space decoded.npy -o found.npy | has status
shape found.npy "12, 2"

roughly geodesica import decoder.onnx --data some_images.npy --no-std -o plain
geodesica import decoder.onnx --codes codes.npy --data images.npy -o with_std
geodesica import decoder.onnx decoder.onnx --codes codes.npy -o ensemble
geodesica import --data points.csv --labels labels.csv -o table

conditional() { geodesica import conditional.onnx --latent code --codes codes.npy -o other "$@"; }
echo 0,1 >condition.csv
conditional --fix condition=0,1 --mean scores --std positive
conditional --fix condition=condition.csv --mean scores --variance positive
conditional --fix condition=0,1 --mean positive --log-variance scores
conditional --fix condition=0,1 --mean positive --likelihood negative-binomial --dispersion 2
for likelihood in bernoulli categorical poisson; do
  conditional --fix condition=0,1 --mean scores --likelihood $likelihood --logits
done

fit() { roughly geodesica fit --dim 2 --epochs 1 -o fitted "$@"; }
fit flowers.csv --label-column species --hidden 8,8 --batch 16 --learning-rate 0.01 --validation 0 --beta 2
roughly geodesica encode fitted new.csv --label-column species -o new.npy
shape new.npy "5, 2"
for model in vae ae wgan ppca; do fit flowers.csv.gz --label-column 4 --model $model; done
fit flowers.csv --label-column species --ignore-column c --model gplvm --inducing 8
fit flowers.csv --label-column species --latent hyperbolic --scale common
fit flowers.csv --label-column species --latent sphere
printf '[[term]]\nkind = "local_covariance"\n' >recipe.toml
fit flowers.csv --label-column species --metric recipe.toml
for likelihood in poisson negative-binomial; do fit counts.npy --likelihood $likelihood; done
fit images-idx3-ubyte.gz --labels labels-idx1-ubyte.gz --classes 0,1 --likelihood bernoulli --architecture dense
fit images.npz --model ppca
fit images.npz:other --model ppca
fit images.npz --label-column kinds --model ppca
fit photos --image-size 16 --architecture conv

geodesica path space --from 0 --to 1 --json >path.json
holds path.json '"length"'
for threads in 1 2; do geodesica sample space --from prior --count 5 --seed 3 --threads $threads -o $threads.npy; done
cmp 1.npy 2.npy
exits 2 geodesica path space --from 0 --to 60
exits 2 geodesica info missing
