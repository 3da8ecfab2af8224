import numpy as np
import pytest
from scipy.stats import chi2

from splitcli.chance.tails import chi_square_tail


@pytest.mark.parametrize("freedom", [1, 1.3, 2, 4, 31, 3000.5])
def test_the_tail_is_close_to_scipys(freedom):
    chances = np.array([0.999, 0.5, 0.4, 0.05, 1e-3, 1e-8, 1e-30])
    found = chi_square_tail(chi2.isf(chances, freedom), np.array(freedom))
    assert found == pytest.approx(chances, rel=1e-9 if freedom == 1 else 0.2 / freedom, abs=0)
