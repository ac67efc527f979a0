# shellcheck shell=bash
# What the shell programs check with. The first three read a command's CSV.
set -Eeuo pipefail
trap 'echo "failed at ${BASH_SOURCE[*]}, line $LINENO ${BASH_LINENO[*]}" >&2' ERR

# has COLUMN...: the header names them.
has() {
  local table name
  table=$(cat)
  for name; do [[ ,${table%%$'\n'*}, == *,$name,* ]] || return; done
}

# each COLUMN CONDITION: there are rows, and awk's condition on the cell x holds in all.
each() {
  awk -F, -v name="$1" '
    NR == 1 { for (i = 1; i <= NF; i++) if ($i == name) column = i; next }
    { x = $column; if (!('"$2"')) { print "unexpected " name " in " $0 > "/dev/stderr"; failed = 1 } }
    END { exit failed || !column || NR < 2 }'
}

# rows COUNT
rows() { (($(wc -l) == $1 + 1)); }

# shape FILE PATTERN: of a .npy file, as in "3, [0-9]*, 2".
shape() { grep -aq "'shape': ($2,\?)" "$1"; }

# holds FILE TEXT
holds() { grep -aqF -- "$2" "$1"; }

# exits STATUS COMMAND...
exits() {
  local status=0
  "${@:2}" || status=$?
  ((status == $1))
}

# roughly COMMAND...: its results need not converge, as with a model that is hardly trained.
roughly() { "$@" || (($? == 3)); }
