import tensorflow as tf
from support.compare import assert_same
from support.pipelines import load_example


def test_tensorflow_gives_the_same_batches(tmp_path, capsys):
    example, paths = load_example("token_pairs"), [str(tmp_path / "pairs.tfrecord")]
    example.write_made_up_pairs(paths[0])
    ours = list(example.token_pairs(paths))
    example.main([])
    example.tf = tf
    theirs = list(example.token_pairs(paths))
    assert_same(ours, theirs)
    assert {batch["source"].shape[1] for batch in ours} == {16, 32, 64, 128}
    pairs = sum(len(batch["target"]) for batch in theirs)
    assert 1900 < pairs < 2000
    assert capsys.readouterr().out.startswith(f"{pairs} pairs in {len(theirs)} batches: ")
