import pytest

import feedline as fl


def test_it_is_traced_once_and_checks_its_arguments():
    shapes = []

    @fl.function
    def doubled(x):
        shapes.append(x.shape)
        return {"twice": x * 2}

    concrete = doubled.get_concrete_function(fl.TensorSpec([None]))
    assert concrete.structured_outputs == {"twice": fl.TensorSpec([None])}
    assert [concrete(x)["twice"].numpy().tolist() for x in ([1.0], [2.0, 3.0])] == [[2], [4, 6]]
    assert [shape.as_list() for shape in shapes] == [[None]]
    with pytest.raises(ValueError, match="shape"):
        concrete([[1.0]])


def test_each_call_draws_anew_and_a_pipeline_can_call_it():
    noisy = fl.function(lambda x: x + fl.random.uniform([]), [fl.TensorSpec([])])
    concrete = noisy.get_concrete_function()
    assert float(concrete(0.0)) != float(concrete(0.0))
    assert (
        len(set(fl.data.Dataset.from_tensors(0.0).repeat(3).map(concrete).as_numpy_iterator())) == 3
    )


def test_a_function_that_needs_python_is_refused():
    with pytest.raises(TypeError, match="cannot be traced"):
        fl.function(lambda x: x.numpy()).get_concrete_function(fl.constant(1))
