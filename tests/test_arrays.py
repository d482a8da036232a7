import pickle

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from embsim.arrays import Narrowed

AT_THE_LIMITS = st.sampled_from([0, 255, 256, 65535, 65536, 2**40])


@given(st.lists(AT_THE_LIMITS | st.integers(0, 2**17), max_size=300), st.sampled_from([np.uint8, np.uint16]))
def test_narrowed_integers_come_back_as_they_were(numbers, narrow):
    arrived = pickle.loads(pickle.dumps(Narrowed(np.array(numbers, np.int64), narrow)))
    assert (arrived.tolist(), arrived.dtype) == (numbers, np.int64)
