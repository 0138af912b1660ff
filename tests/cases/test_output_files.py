"""Files from `run`, in a folder and in S3: second runs, names, kills and full disks."""

import contextlib
import io
import json
import random
import resource
import signal
import time

import pyarrow.parquet
import pytest

from support.outputs import FORMATS, files_in, numbered, numbers, read_rows, visible, write_config, write_task
from support.servers import SECRET_KEY, seaweedfs

APPENDABLE = [extension for extension in FORMATS if extension != "json"]


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with seaweedfs(tmp_path_factory.mktemp("s3")) as server:
        yield server


class Place:
    def __init__(self, tagloom, endpoint, files):
        self.tagloom, self.endpoint, self.files = tagloom, endpoint, files

    def task(self, records, **settings):
        self.env = write_config(self.tagloom.folder, {"out": self.endpoint})
        return write_task(self.tagloom.folder, records, endpoint="out", **settings)

    def run(self, records, status=0, **settings):
        return self.tagloom("run", self.task(records, **settings), env=self.env, status=status)


@pytest.fixture
def folder(tagloom, tmp_path):
    return Place(tagloom, {"type": "files", "root": str(tmp_path / "out")}, lambda: files_in(tmp_path / "out"))


@pytest.fixture
def bucket(tagloom, s3):
    endpoint = s3.endpoint()
    return Place(tagloom, endpoint, lambda: s3.files(endpoint))


@pytest.fixture(params=["folder", "bucket"])
def place(request):
    return request.getfixturevalue(request.param)


def test_a_second_run_replaces_only_the_targets_that_it_writes(place):
    for extension in FORMATS:
        place.run(numbered(range(6), 3), name="by/[unit]", format=extension)
        place.run(numbered(range(6, 10), 2), name="by/[unit]", format=extension)
        files = place.files()
        assert [numbers(files[f"by/u{unit}.{extension}"], extension) for unit in range(3)] == [[6, 8], [7, 9], [2, 5]]
    assert len(files) == 3 * len(FORMATS)


def test_later_runs_append_under_one_header(place):
    for extension in APPENDABLE:
        for span in (range(3), range(3, 20_000), range(20_000, 20_002)):
            place.run(numbered(span), format=extension, mode="append")
        assert numbers(place.files()[f"rows.{extension}"], extension) == list(range(20_002))


@pytest.mark.parametrize("extension", ["csv", "avro", "parquet"])
def test_appending_other_columns_is_refused_and_changes_nothing(folder, extension):
    folder.run(numbered(range(3)), format=extension)
    before = folder.files()
    refusal = folder.run(numbered(range(3)), 1, types={"n": "int64"}, format=extension, mode="append")
    assert "other columns" in refusal.stderr
    assert folder.files() == before


def test_appending_to_a_csv_file_that_a_spreadsheet_saved(folder, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/rows.csv").write_bytes(b"\xef\xbb\xbfn,unit\r\n1,u0")
    (tmp_path / "out/rows.csv").chmod(0o640)
    folder.run(numbered([2]), mode="append")
    assert folder.files() == {"rows.csv": b"\xef\xbb\xbfn,unit\r\n1,u0\n2,u0\n"}
    assert (tmp_path / "out/rows.csv").stat().st_mode & 0o777 == 0o640


def test_runs_that_append_at_once_lose_nothing(folder, tagloom):
    task = folder.task(numbered(range(5000)), mode="append")
    runs = [tagloom.start("run", task, env=folder.env) for _ in range(4)]
    assert [run.popen.wait() for run in runs] == [0] * 4
    assert numbers(folder.files()["rows.csv"], "csv") == list(range(5000)) * 4


def test_any_name_stays_inside_the_root_and_apart_from_the_rest(place, tmp_path):
    names = ["../x", "/x", "x", "./x", "a/b", "a//b", "a\\b", "a%5Cb", "a/", "a", "a.jsonl/b", "a/%empty"]
    names += [".", "..", ".tagloom/x", 'a"; drop table t', "k=v/é +&?#*", "a\nb", "y" * 300, "y" * 301, "zzz/" * 300]
    place.run([{"n": n, "unit": name} for n, name in enumerate(names)], name="[unit]", format="jsonl")
    files = place.files()
    assert sorted(numbers(data, "jsonl") for data in files.values()) == [[n] for n in range(len(names))]
    assert {"a/b.jsonl", 'a"; drop table t.jsonl', "k=v/é +&?#*.jsonl", "%2E./x.jsonl"} < set(visible(files))
    assert {path.name for path in tmp_path.iterdir()} <= {"config.json", "records.jsonl", "task.json", "out"}


def test_a_link_does_not_lead_out_of_the_root(folder, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "other").mkdir()
    (tmp_path / "out/u0").symlink_to(tmp_path / "other")
    assert "leads out of" in folder.run(numbered([1]), 1, name="[unit]/deep/rows").stderr
    assert not list((tmp_path / "other").iterdir())


def test_dated_folders_beside_the_task(tagloom, tmp_path):
    task = tmp_path / "task/task.json"
    task.parent.mkdir()
    (task.parent / "readings.csv").write_text("tag,time,value\nT,2026-01-31T23:00:00Z,1\nT,2026-02-01T01:00:00Z,2\n")
    mapping = {"preset": "folders", "columns": [{"name": "n", "value": "[t]"}]}
    settings = {"name": "pumps", "source": {"file": "readings.csv"}, "pattern": {"t": {"tag": "T"}}, "mapping": mapping}
    task.write_text(json.dumps(settings | {"output": {"endpoint": "files"}}))
    tagloom("run", task, status=0)
    assert files_in(task.parent / "2026") == {"01/31/pumps.csv": b"n\n1\n", "02/01/pumps.csv": b"n\n2\n"}


def test_ten_thousand_targets_need_few_descriptors_and_one_more_is_refused(folder, tagloom):
    def few_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    assert "10000 targets" in folder.run(numbered(range(10_001), 10_001), 1, name="[unit]").stderr
    assert folder.files() == {}
    task = folder.task(numbered(range(30_000), 10_000), name="[unit]")
    tagloom("run", task, env=folder.env, status=0, preexec_fn=few_descriptors)
    files = folder.files()
    assert len(files) == 10_000
    assert numbers(files["u9999.csv"], "csv") == [9999, 19_999, 29_999]


def test_parquet_gathers_each_targets_rows_into_large_row_groups(folder):
    folder.run(numbered(range(200_000), 40), name="[unit]", format="parquet")
    data = folder.files()["u7.parquet"]
    assert pyarrow.parquet.ParquetFile(io.BytesIO(data)).num_row_groups == 1
    assert numbers(data, "parquet") == list(range(7, 200_000, 40))


@pytest.mark.parametrize("mode", ["replace", "append"])
def test_a_kill_in_mid_write_leaves_the_old_file_or_the_whole_new_one(place, tagloom, tmp_path, mode):
    place.run(numbered(range(2)), format="jsonl", mode=mode)
    old = place.files()["rows.jsonl"]
    task = place.task(numbered(range(200_000)), format="jsonl", mode=mode)
    (scratch := tmp_path / "tmp").mkdir()
    env = place.env | {"TMPDIR": scratch}

    def unfinished():
        with contextlib.suppress(FileNotFoundError):
            return list(tmp_path.glob("*/.tagloom-tmp-*/0"))

    run = tagloom.start("run", task, env=env)
    while run.running() and not unfinished():
        time.sleep(0.001)
    run.kill()
    left = visible(place.files())
    tagloom("run", task, env=env, status=0)
    new = place.files()["rows.jsonl"].removeprefix(left["rows.jsonl"] if mode == "append" else b"")
    assert new.count(b"\n") == 200_000
    assert left in ({"rows.jsonl": old}, {"rows.jsonl": (old if mode == "append" else b"") + new})
    assert not unfinished()


@pytest.mark.parametrize("mode", ["replace", "append"])
@pytest.mark.parametrize("extension", ["csv", "parquet"])
def test_a_write_that_finds_no_room_changes_no_file(folder, tagloom, mode, extension):
    def little_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    folder.run(numbered(range(2), 2), name="[unit]", format=extension)
    before = folder.files()
    records = numbered([0], 2) + numbered(range(1, 40_000, 2), 2)
    task = folder.task(records, name="[unit]", format=extension, mode=mode)
    assert "could not write" in tagloom("run", task, env=folder.env, status=1, preexec_fn=little_room).stderr
    assert folder.files() == before


def test_a_full_device_is_an_error(tagloom, tmp_path):
    with open("/dev/full", "w") as full:
        failure = tagloom("run", write_task(tmp_path, numbered(range(9))), status=1, stdout=full)
    assert "No space left" in failure.stderr


def test_a_large_object_is_uploaded_in_parts(bucket, s3):
    rng = random.Random(1)
    records = [{"n": n, "unit": rng.randbytes(500).hex()} for n in range(6000)]
    bucket.endpoint["part_size"] = "5"
    for _ in range(2):
        bucket.run(records, format="jsonl", mode="append")
    assert read_rows(bucket.files()["rows.jsonl"], "jsonl") == records * 2
    stored = s3.client.head_object(Bucket=s3.bucket, Key=f"{bucket.endpoint['prefix']}/rows.jsonl")
    assert stored["ETag"].endswith('-3"')


def test_s3_failures_name_the_cause_and_no_secret(bucket, closed_port):
    bucket.endpoint["secret_key"] = SECRET_KEY + "-wrong"
    refusal = bucket.run(numbered([1]), 1).stderr
    assert "403" in refusal and "credentials" in refusal and SECRET_KEY not in refusal
    bucket.endpoint["url"] = f"http://127.0.0.1:{closed_port}"
    assert f"could not reach http://127.0.0.1:{closed_port}" in bucket.run(numbered([1]), 1).stderr


@pytest.mark.parametrize(
    ("output", "path", "fix"),
    [
        ({"endpoint": "files", "format": "json", "mode": "append"}, "output.mode", "jsonl"),
        ({"endpoint": "files", "mode": "insert"}, "output.mode", '"replace" or "append"'),
        ({"endpoint": "kafka", "format": "csv"}, "output.format", '"json" or "avro"'),
        ({"endpoint": "postgres", "format": "csv"}, "output.format", "remove it"),
        ({"endpoint": "postgres", "mode": "replace"}, "output.mode", '"key": true'),
        ({"endpoint": "postgres", "table": "t"}, "output.table", "mapping.name"),
        ({"endpoint": "file"}, "output.endpoint", "files"),
        ({"endpoint": "kafka", "format": "avro", "registry": "files"}, "output.registry", "type registry"),
        ({"every_reading": True}, "output.every_reading", '"raw"'),
        ({"delimiter": "."}, "output.delimiter", "tab"),
        ({"newline": "NL"}, "output.newline", "CRLF"),
        ({"ingest": "custom"}, "output.statement", "SQL"),
    ],
)
def test_an_output_that_cannot_work_is_refused_with_its_fix(tagloom, tmp_path, output, path, fix):
    refusal = tagloom("run", write_task(tmp_path, numbered([1]), **output), status=2).stderr
    assert path in refusal and fix in refusal
