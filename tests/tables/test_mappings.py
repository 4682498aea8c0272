from collections import Counter

import numpy as np

from gp_modulation.tables.given import GivenTable
from gp_modulation.tables.mappings import quasireg, what


def test_what_shows_each_of_nine_five_cell_shapes_at_nine_places():
    mapping = what()
    assert len(np.unique(mapping.inputs, axis=0)) == 81
    assert (mapping.targets.sum(axis=1) == 1).all()
    shapes = Counter()
    for image, target in zip(mapping.inputs, mapping.targets, strict=True):
        cells = np.argwhere(image.reshape(5, 5))
        assert len(cells) == 5
        shapes[(cells - cells.min(axis=0)).tobytes(), target.argmax()] += 1
    assert list(shapes.values()) == [9] * 9


def test_quasireg_has_48_permuted_inputs_and_12_exceptions():
    mapping = quasireg(0)
    assert np.unique(mapping.inputs, axis=0).shape == (60, 9)
    regular_columns = mapping.inputs[:48].T.tolist()
    permutation = [regular_columns.index(column) for column in mapping.targets[:48].T.tolist()]
    assert sorted(permutation) == list(range(9)) != permutation
    assert (mapping.inputs[48:, permutation] != mapping.targets[48:]).any(axis=1).all()


def test_the_data_seed_decides_quasiregs_draw():
    assert np.array_equal(quasireg(1).targets, quasireg(1).targets)
    assert not np.array_equal(quasireg(1).targets, quasireg(2).targets)


def test_a_row_that_numbers_the_columns_below_the_header_is_no_pattern(tmp_path):
    (tmp_path / "own.csv").write_text("a,b,c,out\n1,2,3,4\n0,1,1,0\n1,0,0,1\n")
    inputs, targets = GivenTable("own.csv", tmp_path, "task.mapping").mapping(1)
    assert (inputs.tolist(), targets.tolist()) == ([[0, 1, 1], [1, 0, 0]], [[0], [1]])
