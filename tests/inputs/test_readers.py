"""A format has one reader, whatever the file's size, compression or ending."""

import gzip
import io
import json
import pickle
import tracemalloc
import zipfile
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as parquet
import pytest
from project import CLEAN, CLEAN_AUROC, FRAME, binormal, value
from sklearn.metrics import brier_score_loss, roc_auc_score

from reportgen.inputs.formats import json_text, records
from reportgen.inputs.formats.files import read_table

RIGHT = pytest.approx(CLEAN_AUROC)
Y, SCORES = FRAME.y_true.tolist(), FRAME.y_score.tolist()


def read(path):
    return read_table(path, Path(path), encoding="utf-8", sheet=None, known=frozenset({"y_true"}), numbered=False)


def saved(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def stream(table, file):
    with pa.ipc.new_stream(file, table.schema) as writer:
        writer.write_table(table, max_chunksize=2)


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


CONTENTS = {
    "text": CLEAN.encode(),
    "lines": lines(FRAME.to_dict("records")).encode(),
    "indented records": "\n".join(json.dumps(row, indent=2) for row in FRAME.to_dict("records")).encode(),
    "list": ("\ufeff" + FRAME.to_json(orient="records", indent=1)).encode(),
    "parquet": saved(FRAME.to_parquet),
    "feather": saved(FRAME.to_feather),
    "stream": saved(lambda file: stream(pa.table(FRAME), file)),
    "xlsx": saved(FRAME.to_excel),
    "npz": saved(lambda file: np.savez(file, y_true=Y, y_score=SCORES)),
    "npy": saved(lambda file: np.save(file, FRAME[["y_true", "y_score"]].to_records(index=False))),
}


@pytest.mark.parametrize("kind", CONTENTS)
def test_neither_the_ending_nor_compression_changes_the_result(project, kind):
    files = dict.fromkeys(("bare", "a.csv", "a.csv.gz"), CONTENTS[kind]) | {"b.dat": gzip.compress(CONTENTS[kind])}
    results = project.results(json.dumps({"models": dict(zip("abcd", files, strict=True))}), files)
    assert [value(results, model=model) for model in "abcd"] == [RIGHT] * 4


def torch_archive(file):
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("model/data.pkl", pickle.dumps([]))
        archive.writestr("model/version", "3")


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (pickle.dumps(FRAME), "a pickle"),
        (pickle.dumps(FRAME, 0), "a pickle"),
        (gzip.compress(pickle.dumps(SCORES)), "a pickle"),
        (saved(torch_archive), "a pickle"),
        (gzip.compress(b"X\n\0\0\0\3\0\4\3\1"), "an R data file"),
        (gzip.compress(b"RDX3\nX\n\0\0\0\3"), "an R data file"),
        (b"% Made by hand\n\n@RELATION a\n@attribute y_true {0,1}\n@data\n0\n", "an ARFF file"),
    ],
    ids=lambda case: case if isinstance(case, str) else "",
)
def test_what_is_not_read_is_named_whatever_its_ending(project, content, said):
    for name in ("a.csv", "a.npy", "a.parquet"):
        assert f"{name}: this is {said}" in project.refusal(f"models: [{name}]", {name: content})


def test_an_arff_file_saved_as_advised(project):
    body = CLEAN.partition("\n")[2]
    arff = f"@relation a\n@attribute id string\n@attribute y_true {{0,1}}\n@attribute y_score real\n@data\n{body}"
    assert "the lines below @data" in project.refusal(files={"a.csv": arff})
    assert value(project.results(files={"a.csv": f"id,y_true,y_score\n{body}"})) == RIGHT


@pytest.mark.parametrize(
    ("log", "kind"), [("_delta_log/0.json", "Delta"), (".hoodie/a", "Hudi"), ("metadata/v1.metadata.json", "Iceberg")]
)
def test_a_table_that_keeps_its_deleted_rows_is_refused(project, log, kind):
    project.write(f"lake/table/{log}", "{}")
    project.write("lake/table/data/day=1/part.parquet", CONTENTS["parquet"])
    for path in ("lake", "lake/table", "lake/table/data", "lake/table/data/day=1"):
        assert f"{kind} table" in project.refusal(f"models: [{path}]")
    FRAME.to_parquet("lake/table/current.parquet")
    assert value(project.results("models: {a: lake/table/current.parquet}")) == RIGHT


@pytest.mark.parametrize("ending", ["parquet", "feather", "arrow"])
def test_an_index_kept_in_the_metadata(project, ending):
    def save(frame, name):
        with Path(f"{name}.{ending}").open("wb") as file:
            if ending == "arrow":
                return stream(pa.table(frame), file)
            return frame.to_feather(file) if ending == "feather" else frame.to_parquet(file, row_group_size=2)

    config = f"truth: t.{ending}\nmodels: [a.{ending}]"
    save(FRAME[["y_true"]], "t")
    save(FRAME[["y_score"]][::-1], "a")
    assert "index is shuffled" in project.refusal(config)
    save(FRAME[["y_true"]].rename_axis("id"), "t")
    save(FRAME[["y_score"]].rename_axis("id")[::-1], "a")
    assert value(project.results(config)) == RIGHT


def test_parts_may_differ_in_their_columns_and_lack_a_partition(project):
    project.write("a/site=x/0.parquet", saved(FRAME[:2].to_parquet))
    project.write("a/site=y%3Dz/0.parquet", saved(FRAME[2:4].to_parquet))
    project.write("a/site=__HIVE_DEFAULT_PARTITION__/0.parquet", saved(FRAME[4:].assign(late=1).to_parquet))
    table = read("a")
    columns = {name: table.column(at).to_pylist() for at, name in enumerate(table.names)}
    assert set(zip(columns["id"], columns["site"], columns["late"], strict=True)) >= {
        ("k1", "x", None),
        ("k3", "y=z", None),
        ("k5", None, 1),
    }


NESTED = [
    {"doc": {"y": y, "text": "a"}, "score": {"best": {"p": score}, "other": 1 - score}}
    for y, score in zip(Y, SCORES, strict=True)
]


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.parquet", "a.arrow"])
def test_dotted_names_reach_nested_fields(project, name):
    table = pa.Table.from_pylist(NESTED)
    contents = {
        "a.jsonl": lines(NESTED),
        "a.json": json.dumps({"results": NESTED}),
        "a.parquet": saved(lambda file: parquet.write_table(table, file, row_group_size=2)),
        "a.arrow": saved(lambda file: stream(table, file)),
    }
    config = f"models: [{name}]\ncolumns:\n  label: doc.y\n"
    assert "Name a field in them, after a dot" in project.refusal(config, {name: contents[name]})
    assert value(project.results(config + "  score: score.best.p")) == RIGHT
    config += "  score: score.best.p\n"
    assert "name a field in it" in project.refusal(config + "slices: [doc]")
    assert project.results(config + "slices: [doc.text]")["slices"]["doc.text"]["a"]["rows"] == 5


@pytest.mark.parametrize("block", [1, 200, 1 << 20])
def test_json_lines_are_read_alike_in_blocks_of_any_size(project, monkeypatch, block):
    monkeypatch.setattr(json_text, "_BLOCK", block)
    monkeypatch.setattr(records, "_SPILLED_FROM", block)
    rows = [{"n": at, "mixed": at, "long": 2**62 + at, "list": [at], "date": "2024-01-01"} for at in range(20)]
    rows[15] |= {"n": 0.5, "mixed": "x", "list": [0.5], "late": {"key": "\ud83d"}, "nan": float("nan")}
    project.write("a.jsonl", lines(rows[:3]) + "\n \n" + lines(rows[3:]))
    table = read("a.jsonl")
    columns = {name: table.column(at).to_pylist() for at, name in enumerate(table.names)}
    for key in ("n", "long", "list", "date"):
        assert columns[key] == [row[key] for row in rows]
    assert columns["mixed"] == [str(row["mixed"]) for row in rows]
    assert columns["late.key"] == [None] * 15 + ["\ufffd"] + [None] * 4
    assert table.place(15) == "line 18"
    for stray, said in [('{"n": 1', "not valid JSON"), ("7", "not a record")]:
        assert f"line 22: this is {said}" in project.refusal(
            "models: [a.jsonl]", {"a.jsonl": f"\n{lines(rows)}{stray}"}
        )


def test_unused_text_in_json_lines_is_not_held(project):
    rows = ({"y_true": at % 2, "prompt": f"{at} " * 2000, "chat": [{"says": "word " * 2000}]} for at in range(1500))
    size = project.write("a.jsonl", lines(rows)).stat().st_size
    before = pa.total_allocated_bytes()
    tracemalloc.start()
    table = read("a.jsonl")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert table.column(1)[1499].as_py() == "1499 " * 2000
    assert peak + pa.total_allocated_bytes() - before < size / 3


def test_an_object_with_very_many_keys_gives_no_columns(project):
    project.write("a.jsonl", lines({"y_true": 1, "tokens": {str(at): 0.1}} for at in range(records.MAX_KEYS + 1)))
    assert read("a.jsonl").names == ["y_true", "tokens"]


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_sparse_and_dense_vectors(project, name):
    vectors = [
        {"type": 0, "size": 2, "indices": [0], "values": [1.0]},
        {"type": 0, "size": 2, "indices": [1], "values": [1.0]},
        *({"type": 1, "values": [1 - score, score]} for score in SCORES[2:]),
    ]
    rows = [{"label": y, "probability": vector} for y, vector in zip(Y, vectors, strict=True)]
    table = pa.Table.from_pylist(rows)
    project.write(name, lines(rows) if name == "a.jsonl" else saved(lambda file: parquet.write_table(table, file)))
    assert value(project.results(f"models: [{name}]"), "brier") == pytest.approx(
        brier_score_loss(Y, [0, 1, *SCORES[2:]])
    )
    for change, said in [({"size": 10**9}, "long sparse"), ({"indices": [2]}, "faulty sparse")]:
        faulty = lines([{"label": 0, "probability": vectors[0] | change}, *rows])
        assert said in project.refusal("models: [b.jsonl]", {"b.jsonl": faulty})


def test_decimals_keep_their_values(project):
    def decimals(values):
        return pa.array([Decimal(str(each)) for each in values], pa.decimal128(38, 9))

    for first in (0, 10**25):
        ids = [first + at for at in range(5)]
        columns = {"id": ids[::-1], "y_true": Y[::-1], "y_score": SCORES[::-1]}
        parquet.write_table(pa.table({key: decimals(own) for key, own in columns.items()}), "a.parquet")
        truth = {"id": list(map(str, ids)), "y_true": Y}
        assert value(project.results("truth: t.csv\nmodels: [a.parquet]", {"t.csv": truth})) == RIGHT
        assert read("a.parquet").column(2).to_pylist() == SCORES[::-1]


@pytest.mark.parametrize("distinct", [2, 30])
@pytest.mark.parametrize("kind", [pa.timestamp("ns"), pa.timestamp("ns", "UTC"), pa.duration("ns"), pa.time64("ns")])
def test_nanoseconds_as_a_slice(project, kind, distinct):
    y, scores = binormal(1, rows=60)
    times = pa.array(10**12 + 1 + np.arange(60) % distinct, kind)
    parquet.write_table(pa.table({"y_true": y, "y_score": scores, "at": times}), "a.parquet")
    slices = project.results("models: [a.parquet]\nslices: {at: each}")["slices"]["at"]
    assert next(iter(slices.values()))["rows"] == 60 // distinct


def test_arrays_that_are_no_columns_matter_only_if_used(project):
    extras = {"names": np.array(list("abcde"), object), "classes": ["no", "yes"], "images": np.zeros((5, 2, 2))}
    for name in ("a.npz", "b.npz"):
        np.savez(name, y_true=Y, y_score=SCORES, **extras)
    assert value(project.results("models: [a.npz, b.npz]")) == RIGHT
    assert "never loaded" in project.refusal("models: [a.npz]\ncolumns: {id: names}")
    scores = np.array(SCORES, object)
    np.savez("a.npz", y_true=Y, probs=scores)
    assert ".astype(float)" in project.refusal("models: [a.npz]")
    np.savez("a.npz", y_true=Y, probs=scores.astype(float))
    assert value(project.results("models: [a.npz]")) == RIGHT


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.parquet"])
def test_whole_scores_are_never_tied_by_rounding(project, name):
    def save(scores):
        frame = FRAME.assign(y_score=scores)
        return {name: {"csv": frame, "jsonl": lines(frame.to_dict("records"))}.get(name[2:], saved(frame.to_parquet))}

    ranks = np.array([1, 8, 6, 5, 3])
    assert "Subtract the smallest" in project.refusal(f"models: [{name}]", save(2**60 + ranks))
    for scores in (ranks - 1, 2**55 * ranks + 1):
        assert value(project.results(f"models: [{name}]", save(scores))) == RIGHT


@pytest.mark.parametrize(
    ("label", "score"),
    [
        ("{}", "{percent:.1f}%"),
        ("{}", "{percent:.0f},0 %"),
        ("{}", "{percent:.1e}%"),
        ("tensor({})", "tensor({p}, device='cuda:0', grad_fn=<SigmoidBackward0>)"),
        ("tensor({}.)", "tensor([{q}, {p}], dtype=torch.float64)"),
        ("np.int64({})", "[np.float32({q}), np.float32({p})]"),
        ("tf.Tensor({}, shape=(), dtype=int32)", "tf.Tensor([{q} {p}], shape=(2,), dtype=float32)"),
        ("Array({}, dtype=int32)", "array([{p}], dtype=float32)"),
    ],
)
@pytest.mark.parametrize("header", [True, False])
def test_numbers_as_programs_print_them(project, label, score, header):
    cells = {"y_true": map(label.format, Y), "y_score": [score.format(p=p, q=1 - p, percent=100 * p) for p in SCORES]}
    text = pd.DataFrame({key: list(own) for key, own in cells.items()}).to_csv(index=False, header=header)
    results = project.results("models: [a.csv]\ncolumns: {label: 1, score: 2}", {"a.csv": text})
    assert value(results, "brier") == pytest.approx(brier_score_loss(Y, SCORES))


def test_percentages_are_exact_and_never_mixed_with_bare_numbers(project):
    text = "y_true,y_score\n0,0\n1,57.3%\n0,50\n"
    assert "line 4: '50' in column 'y_score' has no percent sign" in project.refusal(files={"a.csv": text})
    results = project.results("models: [a.csv]\nthreshold: 0.573", {"a.csv": text.replace("50", "50%")})
    assert value(results, "accuracy") == 1


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (r'"said \"no\", twice"', 'said "no", twice'),
        (r'"5\""', '5"'),
        (r'"\"a\",\"b\""', '"a","b"'),
        (r'"C:\runs\"', "C:\\runs\\"),
        (r'"{""a"": ""\""b""}"', r'{"a": "\"b"}'),
    ],
)
@pytest.mark.parametrize("plain_rows", [0, 300])
def test_a_backslash_escapes_a_quote_only_where_it_must(project, written, meant, plain_rows):
    project.write("a.csv", "text,y_true\n" + "a\\b,0\n" * plain_rows + f"{written},1\n" * 2)
    assert read("a.csv").column(0).to_pylist() == ["a\\b"] * plain_rows + [meant] * 2


def test_a_list_in_the_first_field_is_not_json(project):
    text = "".join(f"[{1 - score} {score}],{y}\n" for y, score in zip(Y, SCORES, strict=True))
    assert value(project.results("models: [a.csv]\ncolumns: {label: 2, score: 1}", {"a.csv": text})) == RIGHT


def workbook(*rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    return book


def test_an_empty_column_keeps_its_number(project):
    rows = [[None, y, None, score, 1 - score] for y, score in zip(Y, SCORES, strict=True)]
    workbook(*rows).save("a.xlsx")
    pd.DataFrame(rows).to_csv("a.csv", index=False, header=False)
    for name in ("a.csv", "a.xlsx"):
        assert value(project.results(f"models: [{name}]\ncolumns: {{label: 2, score: 4}}")) == RIGHT
        assert "column 3 is empty" in project.refusal(f"models: [{name}]\ncolumns: {{label: 2, score: 3}}")


def test_merged_cells(project):
    rows = [["Export"], ["site", "y_true", "Model"], [None, None, "y_score"]]
    rows += [["A", 0, 0.1], [None, None, 0.6], [None, None, 0.3], [], ["B", 1, 0.8], [None, None, 0.5]]
    workbook(*rows, merged=["A1:C1", "A2:A3", "B2:B3", "A4:A7", "B4:B6", "A8:A9", "B8:B9"]).save("a.xlsx")
    results = project.results("models: [a.xlsx]\nslices: [site]")
    assert value(results) == RIGHT
    assert {site: each["rows"] for site, each in results["slices"]["site"].items()} == {"A": 3, "B": 2}


def test_a_hidden_sheet_is_read_only_when_named(project):
    book = workbook(["y_true", "y_score"], *zip(Y, SCORES, strict=True))
    book.active.title, book.active.sheet_state = "old", "hidden"
    book.active = book.create_sheet("new")
    book.save("a.xlsx")
    assert "set `sheet` to 'old'" in project.refusal("models: [a.xlsx]")
    for row in (["y_true", "y_score"], [0, 0.1], [1, 0.9]):
        book.active.append(row)
    book.save("a.xlsx")
    assert value(project.results("models: [a.xlsx]")) == roc_auc_score([0, 1], [0.1, 0.9])
    assert value(project.results("models: [a.xlsx]\nsheet: old")) == RIGHT


def test_an_empty_column_is_no_candidate_for_a_role(project):
    workbook([None, "Scores"], *([None, name, None, own] for name, own in [("id", "mine"), *enumerate(SCORES)])).save(
        "a.xlsx"
    )
    truth = {"id": range(5), "y_true": Y}
    assert value(project.results("truth: t.csv\nmodels: [a.xlsx]", {"t.csv": truth})) == RIGHT
