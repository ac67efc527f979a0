# shellcheck shell=bash source-path=SCRIPTDIR
# Distances, neighbours, means, clusters, densities and samples.
source "$(dirname "$0")/../checks.sh"

geodesica import globe.onnx --codes codes.npy --labels labels.csv -o space

geodesica distances space points.npy -o whole.npy | rows 12
geodesica distances space points.npy starts.npy -o some.npy
shape some.npy "12, 3"
geodesica distances space --fast -o rough.npy
shape rough.npy "60, 60"
geodesica distances space points.npy --shard 1/2 -o part1
geodesica distances space points.npy --shard 2/2 -o part2
geodesica merge part1 part2 -o merged.npy
shape merged.npy "12, 12"

geodesica neighbors space points.npy -k 3 --graph graph.mtx | rows 36
holds graph.mtx %%MatrixMarket

geodesica mean space points.npy --weights weights.npy -o mean.npy | rows 1
geodesica mean space --per-label -o means.npy | rows 3
geodesica mean space codes.npy --labels labels.csv -o means.npy | rows 3
shape means.npy "3, 2"
geodesica pga space points.npy -k 2 -o scores.npy
shape scores.npy "12, 2"

for method in kmeans kmedoids; do
  geodesica cluster space points.npy -k 2 --method $method -o clusters.npy | rows 2
  shape clusters.npy 12
done
for method in land gmm; do
  roughly geodesica cluster space points.npy -k 1 --method $method --samples draws.npy --held-out starts.npy | has status
done

geodesica density space starts.npy points.npy | rows 3
geodesica sample space --from prior --count 40 -o prior.npy
roughly geodesica sample space --from metric --count 40 --log-scale 0 -o drawn.npy
for name in prior drawn; do shape $name.npy "40, 2"; done
geodesica score images.npy images.npy | each precision 'x == 1'
geodesica score images.npy images.npy | each recall 'x == 1'
