"""A table is read as it was meant, with a note on what was left out, or refused with its cause."""

import csv
from pathlib import Path

import numpy as np
import pandas
import pytest
from support import assert_close, call, computed, refusal, run, saved


def stored(name):
    file = Path("space", name)
    if not file.exists():
        return []
    with file.open(newline="") as lines:
        return [row["label"][1:] for row in csv.DictReader(lines)]


def read(text, *words):
    """The rows, and what the program told of them."""
    Path("t.csv").write_text(text)
    result = call("import", "--data", "t.csv", *words, "-o", "space")
    assert result.returncode == 0, result.stderr
    return np.load("space/codes.npy").tolist(), result.stderr


def refused(text, *words):
    Path("t.csv").write_text(text)
    return refusal("import", "--data", "t.csv", *words, "-o", "space")


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("a,b\n1.5,2\n3,4\n", ""),
        ("sep=;\na;b\n1,5;2\n3;4\n", ""),
        ("a, b\n1.5, 2\n3, 4\n", ""),
        (",a,b,\n,1.5,2,\n,,,\n,3,4,\n", ""),
        ("# a b\n1.5 2\n3 4\n", ""),
        ("#a,b\n1.5,2\n#7,8\n3,4\n", "1 comment(s)"),
        ("a,b\n1.5,2\n# seen, and good\n3,4\n", "1 comment(s)"),
        ("Report,2024,Q1\nRows,2\n\na,b\n1.5,2\n3,4\n", "2 line(s) of text"),
        ("a,b\ncm,kg\n1.5,2\n3,4\n", "1 line(s) of text"),
        ("a,b\n1.5,2\na,b\n3,4\n", "1 repeat(s) of the header"),
        ('"a" "b"\n"7" 1.5 2\n"3" 3 4\n', "row names"),
        ("a,b\n1,1.5,2\n2,3,4\n", "row names"),
        ("userID,a,b\n17,1.5,2\n5,3,4\n", "'userID' is read as row names"),
        ("#,a,b\n17,1.5,2\n5,3,4\n", "'#' is read as row names"),
        ("a,term,b,label\n1.5,over 7 years,2,x\n3,1 to 4 years,4,y\n", "left out: term, which holds words"),
    ],
)
def test_all_that_is_left_out_is_told_in_one_line(text, note):
    rows, told = read(text)
    assert (rows, stored("columns-names.csv")) == ([[1.5, 2], [3, 4]], ["a", "b"])
    assert told.count("\n") <= 1
    assert note in told if note else told == ""


@pytest.mark.parametrize("separator", ",;\t| ")
@pytest.mark.parametrize("tag", ["#ai", "#1", "#ff00ff"])
def test_a_full_row_that_starts_with_a_hash_is_kept(separator, tag):
    rows, told = read(f"label,a\n{tag},1\n# a remark on it\nml,2\n{tag},3\n".replace(",", separator))
    assert (rows, stored("labels.csv")) == ([[1], [2], [3]], [tag, "ml", tag])
    assert "2 full row(s) that start with # are kept" in told


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ('a,b\n0.5,985\n1,"1,002"\n', [985, 1002]),
        ('a,b\n1,"1,234,567"\n1,"1,002"\n', [1234567, 1002]),
        ('a,b\n1,"-1,234.5"\n1,2\n', [-1234.5, 2]),
        ("a;b\n0,5;985\n1;1.002\n", [985, 1002]),
        ("a;b\n1;1.234,5\n1;2\n", [1234.5, 2]),
        ("a;b\n1;1,002\n1;2,500\n", [1.002, 2.5]),
        ('a,b\n1,"0,125"\n1,"1,002"\n', [0.125, 1.002]),
        ("a,b\n1,985\n1,1.002\n", [985, 1.002]),
    ],
)
def test_other_cells_tell_thousands_from_decimals(text, values):
    assert [row[1] for row in read(text)[0]] == values


@pytest.mark.parametrize(
    ("text", "flag", "settled"),
    [
        ('a\n985\n"1,002"\n', "--decimal-mark", {"point": [[985], [1002]], "comma": [[985], [1.002]]}),
        ("a;b\n1;985\n2;1.002\n", "--decimal-mark", {"point": [[1, 985], [2, 1.002]], "comma": [[1, 985], [2, 1002]]}),
        ("0,1\n0.5,7\n", "--header", {"yes": [[0.5, 7]], "no": [[0, 1], [0.5, 7]]}),
        ("country,2019,2020\nPeru,5,7\n", "--header", {"yes": [[5, 7]], "no": [[2019, 2020], [5, 7]]}),
        ("400,410,420\n0.5,7,3\n", "--header", {"yes": [[0.5, 7, 3]], "no": [[400, 410, 420], [0.5, 7, 3]]}),
        ("a,7\n1,2\n5,3\n", "--header", {"yes": [[1, 2], [5, 3]]}),
        ("a,b\n7,1,2\n5,3,4\n", "--header", {"yes": [[1, 2], [3, 4]]}),
        ("kind,a\nx,1\nx,2\ny,3\n", "--ignore-column", {"kind": [[1], [2], [3]]}),
        ("a,b,label\n1,$5,x\n2,$6,y\n", "--ignore-column", {"b": [[1], [2]]}),
    ],
)
def test_what_is_ambiguous_is_refused_with_the_flag_that_settles_it(text, flag, settled):
    message = refused(text)
    assert "t.csv: line" in message
    assert flag in message
    assert {value: read(text, flag, value)[0] for value in settled} == settled


def test_two_decimal_marks_are_refused():
    assert "line 4, column 1 ('a'): '2,5' is not a number with" in refused("a;b\n0.5;1\n1.5;1\n2,5;1\n")


@pytest.mark.parametrize("name", ["PassengerId", "No."])
def test_a_column_that_counts_the_rows_is_left_out_unless_it_is_kept(name):
    text = f"a,{name}\n" + "".join(f"{i * i},{i + 892}\n" for i in range(9))
    assert read(text) == (
        [[i * i] for i in range(9)],
        f"t.csv: 9 rows of 1 columns; left out: {name}, which counts the rows\n",
    )
    assert read(text, "--keep-column", name) == ([[i * i, i + 892] for i in range(9)], "")


def test_true_and_false_are_1_and_0():
    assert read("a,b\nTrue,FALSE\nfalse,TRUE\n")[0] == [[1, 0], [0, 1]]


@pytest.mark.parametrize("header", [[], [["kind"]], [["label"]]])
@pytest.mark.parametrize(
    "labels",
    [
        ["a;b", "a;c", "b;c"],
        ["a,b", "1,000", 'a "b"'],
        ["#ai", "#ml", "x y"],
        [2**53 + 1, 2**53, -(2**63)],
        ["1.1", "1.10", "01"],
    ],
)
def test_labels_come_back_as_they_were_written(labels, header):
    with Path("labels.csv").open("w", newline="") as file:
        csv.writer(file).writerows(header + [[label] for label in labels])
    for source in ("labels.csv", saved("labels", labels)):
        run("import", "--data", saved("x", np.eye(3)), "--labels", source, "-o", "space")
        assert stored("labels.csv") == list(map(str, labels))


def test_a_recipe_keeps_long_labels_and_may_have_any_comment():
    points = saved("x", np.random.default_rng(0).normal(size=(40, 2)))
    run("import", "--data", points, "--labels", saved("ids", 2**53 + np.arange(40) % 2), "-o", "space")
    Path("r.toml").write_text(f"# {'. ' * 200}\n[[term]]\nkind = 'class' # {'a.' * 200}\nlabel = {2**53 + 1}\n")
    expected = computed("tensor", "space", points, "--avoid", 2**53 + 1)
    assert (computed("tensor", "space", points, "--metric", "r.toml", "--stay-near-data") == expected).all()


def test_short_rows_cannot_claim_a_huge_table():
    header = ",".join(f"c{i}" for i in range(10**4))
    assert "line 52: 1 cell(s)" in refused(header + "\n" + ("1," * 10**4 + "\n") * 50 + "1\n" * 10**6)


WORDS = [
    "red",
    "over 7 years",
    "a;b",
    "a,b",
    'say "hi"',
    "#tag",
    "naïve",
    "two\nlines",
    "a|b",
    "=1+1",
    "it's",
    "1 to 4",
]


def random_frame(random):
    rows = random.integers(2, 70)
    makers = [
        lambda: random.normal(size=rows) * 10.0 ** random.integers(-8, 9),
        lambda: random.normal(size=rows).round(random.integers(1, 4)),
        lambda: random.uniform(1, 999, rows).round(3),
        lambda: random.integers(-5000, 5000, rows),
        lambda: random.integers(2, size=rows) > 0,
    ]
    names = random.permutation(["a", "sepal length", "b,c", "größe", "x;y", "p.value", 'the "best"', "t0"])
    columns = {name: makers[random.integers(len(makers))]() for name in names[: random.integers(1, 6)]}
    frame = pandas.DataFrame(columns)
    frame.insert(random.integers(len(columns) + 1), "label", random.choice(random.choice(WORDS, 3), rows))
    return frame


def write_with_csv(frame, random):
    dialect = {"delimiter": random.choice(list(",;\t|")), "quoting": int(random.integers(3))}
    with Path("t.csv").open("w", newline="", encoding=random.choice(["utf-8", "utf-8-sig"])) as file:
        writer = csv.writer(file, lineterminator=random.choice(["\n", "\r\n"]), **dialect)
        writer.writerows([["Our study"], []][: random.integers(3)])
        writer.writerows([frame.columns, *frame.itertuples(index=False)])


def write_with_pandas(frame, random):
    separator, mark = [",.", ";,", "\t.", "\t,", ";.", ",,", " ."][random.integers(7)]
    frame.to_csv("t.csv", sep=separator, decimal=mark, index=random.integers(2) > 0)


def write_as_r(frame, random):
    """As write.csv, write.csv2 and write.table do. The last has no name above its row names."""
    separator, mark, corner = [(",", ".", [""]), (";", ",", [""]), (" ", ".", []), ("\t", ".", [])][random.integers(4)]

    def cell(value):
        if isinstance(value, str):
            return '"' + value.replace('"', '""') + '"'
        return str(value).upper() if isinstance(value, bool) else str(value).replace(".", mark)

    rows = [list(frame.columns), *map(list, frame.itertuples(index=False))]
    if random.integers(2):
        rows = [corner + rows[0], *([str(i), *row] for i, row in enumerate(rows[1:], 1))]
    Path("t.csv").write_text("".join(separator.join(map(cell, row)) + "\n" for row in rows))


@pytest.mark.parametrize("write", [write_with_csv, write_with_pandas, write_as_r])
def test_a_random_table_is_read_back_exactly_or_refused_with_a_cause(write):
    refusals = 0
    for seed in range(80):
        random = np.random.default_rng(seed)
        frame = random_frame(random)
        write(frame, random)
        result = call("import", "--data", "t.csv", "-o", "space")
        if result.returncode == 2 and "may mark thousands or decimals" in result.stderr:
            refusals += 1
            continue
        assert result.returncode == 0, (seed, result.stderr)
        data = frame.drop(columns="label")
        assert np.load("space/codes.npy").tolist() == data.to_numpy(float).tolist(), seed
        assert (stored("columns-names.csv"), stored("labels.csv")) == (list(data), list(frame.label)), seed
    assert refusals <= 4


X = np.random.default_rng(0).normal(size=(60, 3)) * [5, 2, 1]
TABLE = pandas.DataFrame(X, columns=["a", "b", "=c"]).assign(label=X[:, 0] > 0)
QUICK = ["--epochs", 2]


@pytest.mark.parametrize(
    ("fit", "use"),
    [
        (["fit", "t.csv", "--model", "ppca", "--dim", 2], ["encode", "model"]),
        (["import", "--data", "t.csv"], ["mean", "model"]),
        (["disentangle", "t.csv", *QUICK], ["encode", "model"]),
        (["classifier", "fit", "t.csv", *QUICK], ["classifier", "predict", "model"]),
        (["similarity", "fit", "t.csv", *QUICK], ["similarity", "encode", "model"]),
        (["flow", "fit", "t.csv", *QUICK], ["flow", "log-prob", "model"]),
        (["flow", "fit", "x.npy", "--given", "t.csv", *QUICK], ["flow", "log-prob", "model", "x.npy", "--given"]),
    ],
)
def test_later_tables_are_matched_by_name(fit, use):
    TABLE.to_csv("t.csv", index=False)
    rows = saved("x", X)
    run(*fit, "-o", "model")
    expected = computed(*use, rows)
    TABLE.assign(more=1.5, A=TABLE.a)[["=c", "more", "b", "A"]].to_csv("other.csv", sep=";")
    assert_close(computed(*use, "other.csv"), expected, 1e-6)
    TABLE.rename(columns={"b": "z"}).to_csv("other.csv")
    assert "other.csv: the table lacks 1 of the columns that the model was fitted to, such as 'b'" in refusal(
        *use, "other.csv", "-o", "out.npy"
    )


@pytest.mark.parametrize("suffix", ["csv", "tsv", "txt"])
def test_output_tables_carry_the_names_as_text(suffix):
    TABLE.rename(columns={"b": "b b"}).to_csv("t.csv", index=False)
    run("fit", "t.csv", "--model", "ppca", "--dim", 2, "-o", "space")
    run("flow", "fit", "t.csv", *QUICK, "-o", "flow")
    for words in (["flow", "sample", "flow", "--count", 5], ["decode", "space", "space/codes.npy"]):
        run(*words, "-o", f"out.{suffix}")
        table = pandas.read_csv(f"out.{suffix}", sep={"csv": ",", "tsv": "\t", "txt": " "}[suffix])
        assert list(table) == ["a", "b b", "'=c"]
        assert_close(table.to_numpy(), computed(*words), 1e-6)
    assert_close(computed("encode", "space", f"out.{suffix}"), np.load("space/codes.npy"), 1e-5)


@pytest.mark.parametrize("remark", ["plain", "two\nlines"])
def test_a_table_of_many_megabytes_keeps_its_rows_and_its_lines(remark):
    """It is cut into parts at line breaks, of which some are within quotes."""
    values = np.random.default_rng(0).integers(0, 999, (200_000, 2))
    text = "A title\n\na,b,comment\n" + "".join(f'{a},{b},"{remark} {a % 7}"\n' for a, b in values)
    Path("long.csv").write_text(text)
    run("fit", "long.csv", "--ignore-column", "comment", "--model", "ppca", "--dim", 1, "--keep-data", "-o", "space")
    assert (np.load("space/data.npy") == values).all()
    Path("long.csv").write_text(text + "1,x,last\n")
    message = refusal("fit", "long.csv", "--ignore-column", "comment", "--dim", 1, "-o", "space")
    assert f"line {len(text.splitlines()) + 1}, column 2" in message
