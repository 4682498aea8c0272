import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from benchmarks._ranks import on_ranks
from gp_modulation.parallel.exchange import arrays_to_bytes, bytes_to_arrays

DTYPES = st.sampled_from([np.uint8, np.int32, np.int64, np.float32, np.float64, bool])


@given(
    st.lists(hnp.arrays(DTYPES, hnp.array_shapes(min_dims=0, max_dims=3, min_side=0)), max_size=4)
)
def test_arrays_come_back_as_they_were(arrays):
    for sent, received in zip(arrays, bytes_to_arrays(arrays_to_bytes(arrays)), strict=True):
        np.testing.assert_array_equal(received, sent, strict=True)


def test_ranks_get_all_arrays_in_order_even_if_some_have_no_item():
    def job(team):
        found = team.map_arrays(lambda n: [np.arange(n), np.ones((n, 2))], [3, 0, 2], brief=True)
        return [(a.tolist(), b.shape) for a, b in found], team.gather(team.rank)

    for ranks in (2, 5):
        for rank, (found, gathered) in enumerate(on_ranks(ranks, job)[0]):
            assert found == [([0, 1, 2], (3, 2)), ([], (0, 2)), ([0, 1], (2, 2))]
            assert gathered == ([] if rank else list(range(ranks)))
