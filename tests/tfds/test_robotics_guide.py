import numpy as np
from support.episodes import episode, write_folder
from support.samples import run_samples


def test_the_guide_gives_each_step_its_history_actions_and_goal(tmp_path, monkeypatch):
    lengths = [5, 1, 7, 3]
    records = [episode(number, length) for number, length in enumerate(lengths)]
    write_folder(tmp_path / "data/robot/1.0.0", [records[:2], records[2:]])
    monkeypatch.chdir(tmp_path)
    seen = []
    for example in run_samples("docs/robotics.md")["ds"].unbatch().as_numpy_iterator():
        number, step = map(int, example["actions"][0])
        seen.append((number, step))
        ahead = np.arange(step, step + 4)
        assert example["actions"][:, 1].tolist() == np.minimum(ahead, lengths[number] - 1).tolist()
        assert example["action_mask"].tolist() == (ahead < lengths[number]).tolist()
        # Each step is one shade lighter than the last, and all three get the same brightness.
        before, now, goal = 255 * np.array([*example["frames"], example["goal"]])[:, 0, 0, 0]
        assert round(now - before) == example["frame_mask"][0] == (step > 0)
        assert 0 <= round(goal - now) < lengths[number] - step
    assert sorted(seen) == [(n, step) for n, length in enumerate(lengths) for step in range(length)]
