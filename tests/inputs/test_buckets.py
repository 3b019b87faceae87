"""s3:// paths, against a real server. gs:// is never run."""

import hashlib
import itertools
import json
import os
import pickle
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cloudpickle
import numpy as np
import pandas as pd
import pytest
import yaml
from buckets import KEY, REGION, SECRET, Bucket, serving
from partitioned import MODELS, assert_alike, clicks, save
from project import CLEAN, CLEAN_AUROC, FRAME, binormal, value
from pypdf import PdfReader

import reportgen
from reportgen import evaluate
from reportgen.config.patterns import locate
from reportgen.errors import InputError
from reportgen.inputs.formats.columnar import parquet_pieces
from reportgen.inputs.formats.kinds import is_parquet
from reportgen.inputs.formats.paths import open_input

NUMBERS = itertools.count()
WRITERS = {
    "a.csv": FRAME.to_csv,
    "a b%20#@ü.csv": FRAME.to_csv,
    "a.csv.gz": FRAME.to_csv,
    "a.json": FRAME.to_json,
    "a.xlsx": FRAME.to_excel,
    "a.parquet": FRAME.to_parquet,
    "no-ending": FRAME.to_parquet,
    "a.feather": FRAME.to_feather,
    "a.npz": lambda path: np.savez(path, y_true=FRAME.y_true, y_score=FRAME.y_score),
    "parts": lambda path: FRAME.to_parquet(path, partition_cols=["y_true"]),
}


@pytest.fixture(scope="module")
def server():
    with serving() as server:
        yield server


@pytest.fixture
def bucket(server, project, monkeypatch):
    bucket = Bucket(server, f"private-{next(NUMBERS)}", monkeypatch)
    yield bucket
    bucket.client.close()
    assert not list(Path().rglob("s3:*"))


def uploaded(bucket, name):
    WRITERS[name](name)
    return bucket.upload(name)


def config(**settings):
    return yaml.safe_dump(settings)


def everything_said(project):
    outputs = [path for folder in ("out", "history") for path in Path(folder).rglob("*") if path.is_file()]
    pages = [page.extract_text() for path in outputs if path.suffix == ".pdf" for page in PdfReader(path).pages]
    return "\n".join([*pages, *(path.read_bytes().decode(errors="replace") for path in outputs)])


@pytest.mark.parametrize("name", WRITERS)
def test_an_object_gives_the_numbers_and_the_digest_of_its_file(project, bucket, name):
    remote = project.results(config(models={"a": uploaded(bucket, name)}))
    local = project.results(config(models={"a": name}))
    assert value(remote) == pytest.approx(CLEAN_AUROC)
    assert (remote["models"], remote["provenance"]["inputs"]) == (local["models"], local["provenance"]["inputs"])


def test_every_table_may_be_an_object_and_no_output_names_its_bucket(project, bucket):
    y, a, b = binormal(1, 2)
    for name, columns in {"t": {"y_true": y}, "a1": {"y_score": a}, "a2": {"y_score": b}}.items():
        bucket.upload(project.write(f"{name}.csv", columns).name)
    bucket.upload(project.write("v.csv", dict(zip(["y_true", "y_score"], binormal(2, seed=1), strict=True))).name)
    bucket.put("team/about.csv", "model,size_mb\na,4\nb,9\n")
    t, a1, a2, v, about = (
        f"{bucket.uri}/team/{name}.csv?region={REGION}&endpoint_override={bucket.server.endpoint}"
        for name in ("t", "a1", "a2", "v", "about")
    )
    models = {"a": {"runs": [a1, a2]}, "b": {"path": a2, "validation": v, "threshold": "youden"}}
    settings = config(models=models, about=about, history="history", gate=[{"max_age": "1h"}])
    results = project.results(settings, {}, "--truth", t, formats="html,pdf,json,csv,md,tex,junit")
    assert [each["path"] for each in results["provenance"]["inputs"]] == [
        "t.csv",
        "a1.csv",
        "a2.csv",
        "a2.csv",
        "v.csv",
    ]
    assert (results["models"]["b"]["about"], results["gate"]["status"]) == ({"size_mb": 9}, "pass")
    said = everything_said(project)
    assert [each for each in (bucket.name, "team/", "127.0.0.1", KEY, SECRET) if each in said] == []


def test_the_command_the_api_and_init_take_uris(project, bucket):
    uri = uploaded(bucket, "a.parquet")
    done = project.process("run", uri, "--format", "json", "-o", "out")
    assert (done.returncode, done.stderr) == (0, "")
    for given in (uri, Path(uri)):
        assert reportgen.run(given, formats="json").to_frame()["auroc"]["a"] == pytest.approx(CLEAN_AUROC)
    assert project.command("init", uri) == 0
    assert value(project.results(project.out)) == pytest.approx(CLEAN_AUROC)


def test_a_cluster_reads_a_prefix_of_parts(project, bucket):
    save(project.folder / "t", clicks())
    remote = MODELS.replace("path: t", f"path: '{bucket.upload('t')}'")
    large, small = project.results(f"{remote}cluster: local"), project.results(MODELS)
    assert assert_alike(large, small) == {"aupr_negative"}


def test_the_endpoint_in_a_uri_wins(project, bucket, monkeypatch):
    uri = f"{uploaded(bucket, 'a.csv')}?region={REGION}&scheme=http&endpoint_override={bucket.server.endpoint[7:]}"
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{closed.getsockname()[1]}")
        assert value(project.results(config(models=[uri]))) == pytest.approx(CLEAN_AUROC)


@pytest.mark.parametrize("options", ["", f"?region={REGION}"])
@pytest.mark.parametrize(
    "pattern",
    [
        "runs/*/x/seed1.csv",
        "runs/**/seed[1].csv",
        "runs/{model}/{dataset}/seed{run}.csv",
        "runs/{model}/x/seed1.csv",
        "tables/{model}",
        "tables/*/",
    ],
)
def test_globs_and_patterns_match_as_they_do_on_disk(project, bucket, pattern, options):
    for seed, (model, dataset, run) in enumerate(itertools.product(["a", "b", ".hidden"], "xy", "12")):
        y, scores = binormal(1, seed=0)[0], np.random.default_rng(seed).random(400)
        project.write(f"runs/{model}/{dataset}/seed{run}.csv", {"y_true": y, "y_score": scores + y * 0.3})
    project.write("tables/LICENSE", "Free.")
    for model in "ab":
        FRAME.to_parquet(f"tables/{model}", partition_cols=["y_true"])
    bucket.upload("runs"), bucket.upload("tables")
    remote = project.results(config(models=f"{bucket.uri}/team/{pattern}{options}"))
    assert bucket.name not in json.dumps(remote)
    assert remote["models"] == project.results(config(models=pattern))["models"]
    assert len(remote["models"]) > 1


def test_a_glob_leaves_out_the_truth_and_says_when_nothing_matches(project, bucket):
    truth = bucket.put("team/truth.csv", CLEAN)
    uploaded(bucket, "a.csv")
    assert list(project.results(config(truth=truth, models=f"{bucket.uri}/team/*.csv"))["models"]) == ["a"]
    assert "no file matches" in project.refusal(config(models=f"{bucket.uri}/other/*.csv"))


def test_parquet_is_read_by_ranges_and_never_put_on_disk(project, bucket, monkeypatch):
    y, scores = binormal(1, rows=40_000)
    unused = {f"feature{at}": np.random.default_rng(at).random(len(y)) for at in range(20)}
    pd.DataFrame({"y_true": y, "y_score": scores, **unused}).to_parquet("wide.parquet", row_group_size=10_000)
    size, uri = Path("wide.parquet").stat().st_size, bucket.upload("wide.parquet")
    monkeypatch.setattr(tempfile, "tempdir", "absent")
    file = open_input("wide", locate(Path(), uri))
    assert is_parquet(file)
    assert parquet_pieces("wide", file.path)[2].column(("y_score",)).to_pylist() == list(scores[20_000:30_000])
    assert sum(sent for _, sent in bucket.server.sent) < size / 20
    bucket.server.sent.clear()
    project.results(config(models=[uri]))
    assert size < sum(sent for _, sent in bucket.server.sent) < 1.2 * size  # Hashing takes one pass.


def test_any_other_format_is_downloaded_once(project, bucket):
    y, scores = binormal(1, rows=40_000)
    size = project.write("a.csv", {"y_true": y, "y_score": scores}).stat().st_size
    uri = bucket.upload("a.csv")
    assert not is_parquet(open_input("a", locate(Path(), uri)))
    project.results(config(models=[uri]))
    assert size < sum(sent for _, sent in bucket.server.sent) < 1.2 * size


def test_pieces_and_hashing_go_to_another_process_with_no_credentials(bucket):
    def elsewhere(function, items):
        sent = cloudpickle.dumps((function, items))
        assert KEY.encode() not in sent
        assert SECRET.encode() not in sent
        script = "import pickle, sys; sys.stdout.buffer.write(pickle.dumps(list(map(*pickle.load(sys.stdin.buffer)))))"
        return pickle.loads(subprocess.check_output([sys.executable, "-c", script], input=sent))

    path = locate(Path(), uploaded(bucket, "parts"))
    rows = elsewhere(lambda piece: piece.column(("id",)).to_pylist(), parquet_pieces("parts", path))
    assert rows == [["k1", "k3", "k5"], ["k2", "k4"]]
    digests = {open_input("parts", each).digest_with(elsewhere) for each in (path, Path("parts"))}
    assert digests == {open_input("parts", Path("parts")).digest()}
    file = open_input("a", locate(Path(), uploaded(bucket, "a.parquet")))
    assert file.digest_with(elsewhere) == hashlib.sha256(Path("a.parquet").read_bytes()).hexdigest()
    bucket.server.sent.clear()
    assert (file.digest(), bucket.server.sent) == (file.digest_with(elsewhere), [])


@pytest.mark.parametrize(
    ("beside", "named", "said"),
    [
        ("t/_delta_log/0.json", "t", "a Delta table"),
        ("t/_delta_log/0.json", "t/data/day=1", "a Delta table"),
        ("t/.hoodie/hoodie.properties", "t", "a Hudi table"),
        ("t/metadata/v1.metadata.json", "t/data", "an Iceberg table"),
        ("t/data/_delta_log/0.json", "t", "a Delta table"),
        ("t/a.csv", "t", "the parts of one Parquet table"),
        ("t/b.parquet", "t", "cannot be read as Parquet"),
    ],
)
def test_a_prefix_is_refused_as_a_folder_is(project, bucket, beside, named, said):
    bucket.put("t/data/day=1/0.parquet", FRAME.to_parquet())
    bucket.put(beside, "{}")
    assert said in project.refusal(config(models=[f"{bucket.uri}/{named}"]))


def test_marks_are_passed_over_and_access_to_one_prefix_is_enough(project, bucket):
    bucket.put("t/day=1/0.parquet", FRAME.to_parquet())
    for mark in ("t/day=1/", "t/day=1/_SUCCESS", "t/day=1/.0.crc", "t/day=1/a_$folder$", "t/day=10/0.parquet"):
        bucket.put(mark, "")
    bucket.server.refuses = lambda request: "day" not in request["PATH_INFO"] + request["QUERY_STRING"]
    assert value(project.results(config(models={"a": f"{bucket.uri}/t/day=1/"}))) == pytest.approx(CLEAN_AUROC)


@pytest.mark.parametrize("name", ["a.csv", "a.parquet", "parts"])
@pytest.mark.parametrize("change", ["written", "deleted"])
def test_an_object_that_changes_during_the_run(project, bucket, monkeypatch, name, change):
    uri, decide = uploaded(bucket, name), evaluate.decide

    def changing(*arguments):
        if change == "deleted":
            first = bucket.client.list_objects_v2(Bucket=bucket.name)["Contents"][0]["Key"]
            bucket.client.delete_object(Bucket=bucket.name, Key=first)
        elif name == "parts":
            bucket.put("team/parts/more.parquet", FRAME.to_parquet())
        else:  # Of the same size, and most likely within the same second.
            bucket.put(f"team/{name}", Path(name).read_bytes()[::-1])
        return decide(*arguments)

    monkeypatch.setattr(evaluate, "decide", changing)
    assert f"{uri}: it changed during the run" in project.refusal(config(models=[uri]))


@pytest.mark.parametrize("name", ["a.csv", "parts"])
def test_age_and_staleness_follow_the_objects_times(project, bucket, monkeypatch, name):
    settings = config(models={"a": uploaded(bucket, name)}, history="history", gate=[{"max_age": "2h"}])
    assert project.results(settings)["gate"]["status"] == "pass"
    tomorrow = time.time() + 86_400
    monkeypatch.setenv("SOURCE_DATE_EPOCH", str(int(tomorrow)))
    monkeypatch.setattr("reportgen.nightly.freshness.time", type("Clock", (), {"time": lambda: tomorrow}))
    said = json.dumps(project.results(settings, status=1))
    assert "longer ago than the 2h allowed" in said
    assert "none has been written since" in said


@pytest.mark.parametrize("key", ["team/a.csv", "team/*.csv", "team/{model}.csv"])
@pytest.mark.parametrize("fault", ["no object", "no bucket", "refused"])
def test_what_cannot_be_read_is_an_input_error_that_is_posted_without_its_bucket(project, bucket, key, fault):
    bucket.server.refuses = lambda request: fault == "refused"
    uri = f"{bucket.uri}{'-not' * (fault == 'no bucket')}/{key}?region={REGION}"
    error = project.refusal(config(models=[uri], history="history"), formats="md,junit")
    assert uri in error
    assert "access was refused" in error if fault == "refused" else "Check the path." in error
    posted = everything_said(project)
    assert "Gate not run" in posted
    assert [each for each in (bucket.name, "team", REGION) if each in posted] == []
    assert [each for each in (KEY, SECRET) if each in posted + error] == []


@pytest.mark.parametrize("name", ["a.csv", "a.parquet", "parts"])
def test_a_refused_read_is_not_taken_for_a_damaged_file(project, bucket, name):
    project.write("a.csv", CLEAN * 10)  # Arrow has room for no longer an answer than the object.
    uri = bucket.upload(name) if name == "a.csv" else uploaded(bucket, name)
    bucket.server.refuses = lambda request: "HTTP_RANGE" in request
    assert project.refusal(config(models=[uri])).startswith(f"Error: {uri}: access was refused. Check the cred")
    assert KEY not in project.err


@pytest.mark.parametrize("connects", [False, True])
def test_an_endpoint_that_does_not_answer(project, bucket, monkeypatch, connects):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if connects:
            silent.listen()
        monkeypatch.setenv("AWS_ENDPOINT_URL_S3", f"http://127.0.0.1:{silent.getsockname()[1]}")
        start = time.monotonic()
        assert "the store cannot be reached" in project.refusal(config(models=[f"{bucket.uri}/a.csv"]))
    assert time.monotonic() - start < 40


@pytest.mark.parametrize(
    "uri",
    [
        "s3://HUSH:HUSH@bucket/a.csv",
        "S3://HUSH:HUSH/HUSH+HUSH@HUSH%2F@bucket/a.csv",
        "s3://HUSH:/HUSH@bucket/*.csv",
        "s3://HUSH/HUSH:HUSH@bucket/a.yaml",
        "s3://HUSH@bucket/{model}.csv",
        "s3a://HUSH:HUSH@bucket/a.csv",
        "s3://bucket/a.csv?X-Amz-Signature=HUSH",
        "s3://bucket/a.csv?region=us-east-1&secret_key=HUSH",
        "s3://bucket/a.csv?endpoint_override=HUSH:HUSH@127.0.0.1",
        "s3://bucket/a.csv?endpoint_override=HUSH%3AHUSH%40127.0.0.1",
    ],
)
def test_credentials_are_refused_and_never_repeated(project, bucket, uri):
    project.write("a.csv", CLEAN)
    usual = {"models": {"a": "a.csv"}, "history": "history"}
    keys = ["truth", "about", "output", "history", "templates", "title", "description", "confidence", "task", "typo"]
    places = [{key: uri} for key in keys] + [{"models": each} for each in (uri, [uri], {uri: "a.csv"})]
    places += [{"models": {"a": {"runs": uri}}}, {"datasets": {"x": {"truth": uri}}}]
    texts = [config(**usual | place) for place in places] + [f"models: [{uri}]", f"a: 1\n'{uri}': 1\n'{uri}': 2"]
    for text in texts:
        said = project.refusal(text, formats="md,junit") + everything_said(project)
        assert "HUSH" not in said, text
    project.write("config.yaml", config(**usual))
    options = [["--truth", uri], ["--set", f"truth={uri}"], ["--set", uri], ["-o", uri], [uri], [f"--{uri}"]]
    lines = [["run", "config.yaml", "-o", "out", *each] for each in options]
    for line in [*lines, ["init", uri], ["check", uri], ["pin", uri], ["pin", "config.yaml", uri], [uri]]:
        assert project.command(*line) == 2
        assert "HUSH" not in project.out + project.err + everything_said(project), line
    for call in (lambda: reportgen.run(Path(uri)), lambda: reportgen.compare([0, 1], {"a": [0, 1]}, about=uri)):
        with pytest.raises(InputError, match="no credentials" if "s3a" not in uri else None) as caught:
            call()
        assert "HUSH" not in str(caught.value)
    assert bucket.server.sent == []


def test_prose_may_name_a_bucket(project):
    prose = "s3://bucket: is it in s3://bucket/a.csv? See [s3://bucket](https://wiki/?id=1), or ask ann@example.com."
    results = project.results(config(models=["a.csv"], description=prose, conclusion=prose), {"a.csv": CLEAN})
    assert results["description"] == prose


def test_what_must_be_local_is_refused_by_name(project, bucket):
    project.write("a.csv", CLEAN)
    for key in ("output", "history", "templates", "conclusion"):
        assert f"`{key}` cannot be a URI" in project.refusal(config(models=["a.csv"], **{key: f"{bucket.uri}/x.md"}))
    maps = config(task="segmentation", truth=f"{bucket.uri}/masks", models={"a": f"{bucket.uri}/maps"})
    assert "masks and maps cannot be a URI" in project.refusal(maps)
    assert "https URIs are not read" in project.refusal(config(models=["https://ann:HUSH@127.0.0.1/a.csv"]))
    assert "the name of one bucket" in project.refusal(config(models=["s3://{model}/a.csv"]))
    for line, said in [
        (["a.csv", "--set", "history=history", "-o", bucket.uri], "the output folder"),
        (["a.csv", "--set", "history=history", "--set", f"output={bucket.uri}"], "`output`"),
        ([f"{bucket.uri}/config.yaml"], "the config"),
    ]:
        assert (project.command("run", *line), f"{said} cannot be a URI" in project.err) == (2, True)
    with pytest.raises(InputError, match="the output folder cannot be a URI"):
        reportgen.compare([0, 1], {"a": [0.2, 0.7]}).save(bucket.uri)


def test_a_local_run_loads_nothing_for_buckets(project):
    project.write("a.csv", CLEAN)
    done = project.process("run", "a.csv", "--format", "json", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert (done.returncode, "pyarrow.csv" in done.stderr) == (0, True)
    assert [each for each in ("pyarrow.fs", "pyarrow._s3fs", "psutil") if each in done.stderr] == []
