# shellcheck shell=bash source-path=SCRIPTDIR
# Tables, counterfactuals, sparse matrices and cells.
source "$(dirname "$0")/../checks.sh"

fit() { roughly geodesica fit --dim 2 --epochs 1 -o space "$@"; }
fit years.csv --header yes --decimal-mark comma --standardize --tether 0.01
fit points.csv --header no --decimal-mark point --keep-column 1
fit applicants.csv --categorical auto,age
fit applicants.csv --categorical auto
roughly geodesica encode space refused.csv -o found.npy
geodesica decode space found.npy -o rows.csv
has income age amount sex housing <rows.csv

ask() { geodesica counterfactual space refused.csv -o answers.csv "$@"; }
ask --classifier lender.onnx --target 1 --fixed sex --rising age --falling amount --range amount=500:8000 \
  --allow housing=rent --allow housing=own --probability 0.6 | has status broken_laws
each income 'x > 50' <answers.csv
ask --classifier lender.onnx --target 1 --count 2 --steps --ignore-laws | each status 'x == "converged"'
exits 3 ask --classifier lender.onnx --target 1 --fixed income | each status 'x == "not_found"'
geodesica classifier fit applicants.csv --label-column housing --ignore-column sex --epochs 1 -o classifier
roughly ask --classifier classifier --target rent | has status
geodesica fairness space applicants.csv --classifier lender.onnx --target 1 --protected sex --neighbors 3 |
  has swapped_probability

fit counts.npz --likelihood poisson --size-factors
fit counts.mtx --likelihood poisson --labels labels.csv
fit 10x --likelihood negative-binomial --ignore-column gene3
fit worm.h5ad --label-column cell.type --layer counts --covariate batch --genes 6 --keep-column gene0 --beta 2
roughly geodesica pseudotime space --root 0,1,2 -o times.npy | rows 60
roughly geodesica trends space --root cell0,cell1 --to-label ADL --features gene0 --plot genes.png | rows 1
