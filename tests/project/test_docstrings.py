import pytest
from support.docstrings import examples, failures_in

EXAMPLES = examples()


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_examples_give_what_they_show(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if report := failures_in(name, EXAMPLES[name]):
        pytest.fail(report, pytrace=False)


def test_a_wrong_example_is_noticed():
    example = ">>> len(fl.data.Dataset.range(3))\n"
    assert not failures_in("right", example + "3")
    assert "Expected" in failures_in("wrong", example + "4")
