"""`CsvDataset` and `make_csv_dataset`."""

import gzip

import pytest
import tensorflow as tf
from support.compare import assert_same

import feedline as fl
from feedline.data.experimental import CsvDataset, make_csv_dataset

CLEAN = 'id,score,note,big\n1,0.5,"a, ""b""\n\nc",3000000000\n2,,d,1\n3,1e3,,\n'


@pytest.fixture
def saved(tmp_path):
    def save(text, name="table.csv"):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return str(tmp_path / name)

    return save


def table(path, **options):
    batches = make_csv_dataset(path, 100, num_epochs=1, shuffle=False, **options)
    return {name: column.tolist() for name, column in next(iter(batches)).items()}


@pytest.mark.parametrize(
    "build",
    [
        lambda m, new, paths: new.CsvDataset(paths, [m.int32, 0.0, "?", 7.5], header=True),
        lambda m, new, paths: new.CsvDataset(paths, [m.string, ""], select_cols=[0, 2]),
        lambda m, new, paths: new.CsvDataset(paths[0], [""], na_value="2", exclude_cols=[1, 2, 3]),
        lambda m, new, paths: new.make_csv_dataset(paths, 4, shuffle=False, num_epochs=1),
        lambda m, new, paths: new.make_csv_dataset(
            paths, 2, label_name="id", select_columns=["note", 0], shuffle_seed=1
        ).take(7),
        lambda m, new, paths: new.make_csv_dataset(
            paths, 3, list("abcd"), [""] * 4, header=False, shuffle=False, num_parallel_reads=2
        ).take(3),
    ],
)
def test_like_tensorflow(saved, build):
    paths = [saved(CLEAN), saved(CLEAN.replace("d,1", "e,2"), "more.csv")]
    assert_same(*(build(m, m.data.experimental, sorted(paths)) for m in (fl, tf)))


@pytest.mark.parametrize(
    "text", ["\ufeff" + CLEAN, CLEAN.replace("\n", "\r\n"), CLEAN.rstrip(), f"\n{CLEAN}\n\n"]
)
def test_files_as_people_save_them(saved, text):
    assert table(saved(text)) == table(saved(CLEAN))


def test_compression_and_encoding(saved):
    assert table(saved(gzip.compress(b"a\n1")), compression_type="GZIP") == {"a": [1]}
    assert table(saved("é\n1".encode("cp1252")), encoding="cp1252") == {"é": [1]}


def test_a_blank_line_is_a_missing_value_of_a_single_column(saved):
    assert [int(x) for (x,) in CsvDataset(saved("1\n\n3\n"), [-1])] == [1, -1, 3]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a;b\n1;2\n", "field_delim=';'"),
        ("Sales\na,b\n1,2\n", "Line 2 has 2 fields"),
        ("Sales,,\na,b,c\n", "title"),
        ("", "empty"),
        ('a,b\r1,"x\ny"\r', "CR alone"),
        ("a,b\n1,1\n2,2\nTotal,3\n", "mostly numbers, but also 'Total'"),
        ("é,b\n1,2".encode("cp1252"), "encoding"),
        ("a,b\n1,2".encode("utf-16"), "UTF-16"),
        ('a,b\n1,"2\n3,4\n', "not closed"),
    ],
)
def test_the_cause_is_named(saved, text, cause):
    with pytest.raises(fl.errors.InvalidArgumentError, match=cause):
        table(saved(text))


def rows(path, defaults=(0, ""), **options):
    return [[x.numpy() for x in row] for row in CsvDataset(path, defaults, **options)]


def test_a_row_of_only_delimiters_needs_a_choice(saved):
    path = saved("a,b\n" + "1,x\n" * 200 + ",\n")
    for read in (
        lambda: rows(path, header=True),
        lambda: list(make_csv_dataset(path, 1, num_epochs=1)),
    ):
        with pytest.raises(fl.errors.InvalidArgumentError, match="empty_rows='skip'"):
            read()
    assert rows(path, header=True, empty_rows="keep")[199:] == [[1, b"x"], [0, b""]]
    path = saved(",\na,b\n , \n1,x\n,\n")
    assert rows(path, header=True, empty_rows="skip") == [[1, b"x"]]
    assert table(path, empty_rows="skip") == {"a": [1], "b": [b"x"]}


def test_spaces_after_delimiters_need_a_choice(saved):
    path = saved('a, b\n1, x\n2,  "y,\n z"\n')
    for read in (lambda: rows(path, header=True), lambda: table(path)):
        with pytest.raises(fl.errors.InvalidArgumentError, match="skip_spaces=True"):
            read()
    with pytest.raises(fl.errors.InvalidArgumentError, match="skip_spaces=True"):
        list(CsvDataset(path, [0, ""]).skip(1).ignore_errors())
    assert rows(path, header=True, skip_spaces=True) == [[1, b"x"], [2, b"y,\n z"]]
    assert table(path, skip_spaces=True) == {"a": [1, 2], "b": [b"x", b"y,\n z"]}
    assert rows(saved("1, x"), skip_spaces=False) == [[1, b" x"]]
    assert rows(saved("1,x"), use_quote_delim=False) == [[1, b"x"]]
    assert rows(saved("1, 2"), [0, 0]) == [[1, 2]]
    assert rows(saved("1,x\n2, y")) == [[1, b"x"], [2, b" y"]]


def test_a_header_hides_no_fault(saved):
    for text, cause in [("a,b\r1,x\n", "CR alone"), ('a,"b\n1,x\n', "not closed")]:
        with pytest.raises(fl.errors.InvalidArgumentError, match=cause):
            rows(saved(text), header=True)


def test_lines_of_spaces_are_blank(saved):
    assert table(saved("  \na,b\n \n1,2\n")) == {"a": [1], "b": [2]}


def test_a_field_may_have_thousands_of_lines(saved):
    long = "line\n" * 2500
    path = saved(f'"{long}"\nlast\n"open')
    rows = iter(CsvDataset([path], [""]))
    assert [next(rows), next(rows)] == [(long.encode(),), (b"last",)]
    with pytest.raises(fl.errors.InvalidArgumentError, match="not closed") as caught:
        next(rows)
    assert caught.value.path == path


def test_files_with_other_columns_are_refused(saved):
    with pytest.raises(ValueError, match="first file's are"):
        table([saved("a,b\n1,2"), saved("b,a\n1,2", "more.csv")])


def test_a_bad_row_is_located_and_costs_no_other(saved):
    path = saved('a,b\n1,"x\ny"\n2,5" nail\n3,x,extra\n4,x\n')
    with pytest.raises(fl.errors.InvalidArgumentError, match="holds a quote") as caught:
        list(CsvDataset(path, [0, ""], header=True))
    assert (caught.value.path, caught.value.record) == (path, 3)
    assert table(path, ignore_errors=True) == {"a": [1, 4], "b": [b"x\ny", b"x"]}
    assert table(path, ignore_errors=True, select_columns=["a"]) == {"a": [1, 4]}


def test_a_position_is_restored(saved):
    dataset = CsvDataset(saved(CLEAN), [0, ""], header=True, select_cols=[0, 2])
    first, second = iter(dataset), iter(dataset)
    next(first)
    second.load_state_dict(first.state_dict())
    assert [int(number) for number, _ in second] == [2, 3]
