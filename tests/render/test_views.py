import pytest
from conftest import SAMPLES, TENNIS
from running import cli

import splitcli


@pytest.mark.parametrize(
    "arguments",
    [
        "rank -t price",
        "tree -t price --importance",
        "explain -t price --feature sold",
        "inspect",
        "explain -t garden --feature district -c gain-ratio",
    ],
)
def test_output_fits_80_columns_and_falls_back_to_ascii(arguments):
    words = [*arguments.split(), SAMPLES / "houses.csv"]
    assert max(map(len, cli(*words).out.splitlines())) <= 80
    plain = cli(*words, "--ascii").out
    assert plain.isascii() and plain == cli(*words, encoding="latin-1").out


def test_results_print_in_python_as_the_commands_do():
    frame = splitcli.read_table(TENNIS)
    for command, function in {
        "rank": splitcli.rank,
        "tree": splitcli.grow,
        "check": splitcli.check,
    }.items():
        assert f"{function(frame, 'play')}\n" == cli(command, TENNIS, "-t", "play").out


@pytest.mark.parametrize(
    ("counts", "gini", "entropy"), [((4, 0), 0, 0), ((2, 2), 0.5, 1), ((3, 1), 0.375, 0.811)]
)
def test_impurity_of_counts(counts, gini, entropy):
    found = cli("impurity", *counts, "-f", "json").json
    assert (found["gini"], round(found["entropy"], 3)) == (gini, entropy)
    assert f"= {entropy:.3f}\n" in cli("impurity", *counts).out
