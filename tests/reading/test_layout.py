"""A line is left out only on proof, and every other line is a row."""

import csv
import io
import random

import pandas as pd
import pytest
from conftest import saved
from running import cli, refused

import splitcli
from splitcli.reading.csv import delimited

PAIRS = "".join(f"s{at},{at * 7 % 11}.5\n" for at in range(20))
TRIPLES = "".join(f"s{at},{at * 7 % 11},{at % 3}.5\n" for at in range(20))
TEXTS = "".join(f"s{at},{'xy'[at % 2]},{'pqr'[at % 3]}\n" for at in range(20))
NUMBERS = "".join(f"{400 + at},0.{at}\n" for at in range(20))


def read(content, **options):
    return splitcli.read_table(saved(content), **options)


def listed(column):
    return [None if pd.isna(cell) else cell for cell in column]


@pytest.fixture(params=["whole", "in pieces"])
def pieces(request, monkeypatch):
    if request.param == "in pieces":
        monkeypatch.setattr(delimited, "PIECE_BYTES", 500)
        monkeypatch.setattr(delimited, "PIECE_BYTES_PER_COLUMN", 0)
        monkeypatch.setattr(delimited, "TAIL_BYTES", 100)


@pytest.mark.parametrize(
    "above",
    [
        "Report\n",
        "Report\n\n",
        "Report\n======\n",
        "Report,,\n",
        "Report,,\nFirst quarter,,\n,,\n",
        "Report, 2024\n",
        "Report,2024\n\n",
        "Report,Sales,\nBy,Ann,\n,,\n",
        "# a, b, c, d\n# e\n",
        "Key,Value\nBy,Ann\n\n[Data]\n",
    ],
)
@pytest.mark.parametrize("rows", [TRIPLES, TEXTS], ids=["figures", "texts"])
def test_titles_go(above, rows):
    assert read(f"{above}a,b,c\n{rows}").equals(read(f"a,b,c\n{rows}"))


@pytest.mark.parametrize(
    "above",
    [
        "Scan\n",
        "Scan,\n",
        "Scan, 2024\n",
        "Scan 4,Monday,noon\n",
        "Device,UV\nBy,Ann\n\n",
        "Runs,3\nDay,2024-01-31\n\n",
        "Runs:,3\n",
    ],
)
def test_titles_over_two_columns_go(above):
    assert read(f"{above}nm,abs\n{NUMBERS}").equals(read(f"nm,abs\n{NUMBERS}"))


@pytest.mark.parametrize(
    "below",
    [
        "End of report\n",
        "(20 rows)\n",
        "Made on Monday, March 3\n",
        "* provisional figures,,\n",
        "----,----,----\n",
        "Source: a survey,,\n",
        ",,\nProvisional,,\n",
        "\nBy Ann, Bob, and Cy\n",
        "-----\nExported:,today\n",
    ],
)
def test_notes_go(below):
    assert len(read(f"a,b,c\n{TRIPLES}{below}")) == 20


@pytest.mark.parametrize(
    ("header", "rows", "extra"),
    [
        ("a,b", PAIRS, ["\nd,absent", "(none),(none)", ",kg", "--,--", "rex", "# of kids,"]),
        ("a,b", PAIRS, ["Total,", "All,1000", "Mission: Impossible,", "Sum 41,7"]),
        (",b", PAIRS, ["first,ND", ",ND"]),
        ("a,b", NUMBERS, ["pending,unknown", "(1),(2)", "[a],[b]", "401", "soon,"]),
        ("a,b,c", TRIPLES, ["# of kids,3", "a long review with no label at all,,", "\nRiga,4"]),
        ("a,,c", TRIPLES, ["ann,absent,sick"]),
        ("a,b,", TRIPLES, ["ann,absent,sick"]),
        ("a,b,c", TEXTS, ["Total,,", "u,v,w", "\nu,v,w"]),
    ],
    ids=range(8),
)
def test_a_line_that_could_be_a_row_is_one_wherever_it_is(header, rows, extra):
    names, lines = list(read(f"{header}\n{rows}")), rows.splitlines()
    for line in extra:
        for at in (0, 1, 10, 20):
            frame = read("\n".join([header, *lines[:at], line, *lines[at:]]) + "\n")
            assert (list(frame), len(frame)) == (names, 21), (line, at)


@pytest.mark.parametrize(
    "header", ["x,2019,2020", "x,2020,2019", "x,2000,2010,2020", "x,1,2,3", "x,missing,None"]
)
def test_names_may_look_like_the_values(header):
    rng, width = random.Random(0), header.count(",")
    rows = [[f"r{at}", *(rng.randrange(1950, 2050) for _ in range(width))] for at in range(20)]
    content = "\n".join([header, *(",".join(map(str, row)) for row in rows)])
    assert list(read(content)) == header.split(",")


@pytest.mark.parametrize(
    "lines",
    [
        ["full name", "Ann Lee", "Bob Ray", "Cy Young"],
        ["address", "12 Main St", "14 Oak Ave", "9 Elm Rd"],
        ["full name", "Ann B Lee", "Bob C Ray", "Cy D Young"],
        ["tags", "a;b", "c;d", "e;f"],
        ["tags", "a|b|c", "d", "e|f", "g|h|i"],
        ["name", "Lee, Ann", "Ray, Bob"],
        ["the review", "so good", "not at all good", "very bad", "too long"],
    ],
)
def test_one_column_stays_whole(lines):
    assert read("\n".join(lines)).to_dict("list") == {lines[0]: lines[1:]}


@pytest.mark.parametrize(("error", "rows"), [(0, 3000), (1, 3001), (-7, 3001)])
def test_a_total_goes_only_if_it_is_the_sum_of_every_row(error, rows, pieces):
    counts = [at % 7 for at in range(3000)]
    lines = "".join(f"r{at},{count},{count / 10:.0%}\n" for at, count in enumerate(counts))
    content = f'a,n,rate\n{lines}Total,"{sum(counts) + error:,}",30%\n\nSource: a survey\n'
    outcome = cli("inspect", saved(content), "-f", "json")
    assert outcome.json["rows"] == rows
    assert ("--skip-footer 2" if error else "--skip-footer 0") in outcome.err


@pytest.mark.parametrize(
    ("content", "rows"),
    [(f"Riga,,\n{TRIPLES}", 21), (f"Title,,\n,,\n{TRIPLES}", 20), (PAIRS.replace(",", " "), 20)],
    ids=["a sparse row", "a title", "spaces"],
)
def test_a_table_without_a_header_keeps_its_first_row(content, rows):
    frame = read(content)
    assert (frame.columns[0], len(frame)) == ("column_1", rows)


@pytest.mark.parametrize(
    ("last", "rows", "option"),
    [
        ("Total,7,55.1", 4, "--skip-footer 1"),
        ("Total,7,19.7", 3, "--skip-footer 0"),
        ("Total,7,6.6", 3, "--skip-footer 0"),
        ("Total,7,19.7\nMean,2.33,6.57", 3, "--skip-footer 0"),
        ("Average,2,6.6\nTotal,7,19.7", 3, "--skip-footer 0"),
        ("Total Recall,1,1\nTotal,8,20.7", 4, "--skip-footer 0"),
        ("Total,7,19.7\nMean,3.9,9.1", 5, "--skip-footer 2"),
        ("Total,7,19.7\nMedian,2,7", 5, "--skip-footer 2"),
        ("Average,2.33,6.57", 4, "--skip-footer 1"),
    ],
)
def test_summaries_go_only_if_every_figure_fits(last, rows, option):
    content = f"company,n,price\nShell,1,9.5\nBP,2,3.2\nEni,4,7\n{last}\n"
    outcome = cli("inspect", saved(content), "-f", "json")
    assert outcome.json["rows"] == rows and option in outcome.err


@pytest.mark.parametrize(
    "above",
    [
        "Exported,2024-01-01\nUser,bob",
        "User,bob\nExported,2024-01-01",
        "Exported,2024-01-01",
        "User,bob\nRows,3\nBy,me",
        "Rows,3\nColumns,2",
        "By:,Ann",
    ],
)
@pytest.mark.parametrize("rows", ["a,1\nb,2\nc,3\n", PAIRS], ids=["short", "long"])
def test_a_blank_line_and_a_header_set_a_preamble_apart(above, rows):
    assert read(f"{above}\n\nnom,n\n{rows}").equals(read(f"nom,n\n{rows}"))


DATED = "".join(f"s{at},t{at},2024-01-{at + 10}\n" for at in range(20))
LEVELS = "".join(f"{'xy'[at % 2]},{at * 7 % 11}\n" for at in range(20))
TWO_TEXTS = "".join(f"s{at},{'xy'[at % 2]}\n" for at in range(20))


@pytest.mark.parametrize(
    ("title", "table"),
    [
        ("Report,Sales,North", f"a,b,c\n{TRIPLES}"),
        ("Report,Sales,North", f"a,b,c\n{DATED}"),
        ("Report,Sales,North", "a,b,c\nx,1,2\ny,5,3\n"),
        ("Report,Sales", f"a,b\n{NUMBERS}"),
        ("Report,Sales", f"a,b\n{LEVELS}"),
        ("By:,Ann", f"a,b\n{TWO_TEXTS}"),
    ],
    ids=range(6),
)
@pytest.mark.parametrize("gap", ["\n", "\n\n", ",\n", "=====\n"])
def test_a_line_of_words_is_a_title_if_a_plain_header_follows_its_gap(title, table, gap):
    assert read(f"{title}\n{gap}{table}").equals(read(table))


@pytest.mark.parametrize(
    "content",
    [
        f"a,b,c\n\n{TRIPLES}s20,1,2\n",
        f"a,b,c\n\nann,absent,sick\n{TRIPLES.replace('s9,8', 's9,absent')}",
        f"a,b,c\n\ns3,absent,sick\n{TRIPLES}",
        f"a,b,c\n----,----,----\nann,absent,sick\n{TRIPLES}",
        f"a,b,c\nann,absent,sick\n{TRIPLES}".replace("\n", "\r\r\n"),
        f"a,b,c\nu,v,w\n{TEXTS}".replace("\n", "\r\r\n"),
    ],
    ids=["rows", "a known word", "a known label", "underlined", "all parted", "all text parted"],
)
def test_a_header_above_a_gap_and_its_rows_stays(content):
    frame = read(content)
    assert (list(frame), len(frame)) == (["a", "b", "c"], 21)


@pytest.mark.parametrize("end", ["\n", "\r\r\n"])
def test_a_table_of_text_alone_raises_no_doubt(end):
    assert not cli("inspect", saved(f"a,b,c\nu,v,w\n{TEXTS}".replace("\n", end))).err


@pytest.mark.parametrize("first", ["a,1", "a,absent"])
def test_a_name_may_end_in_a_colon(first):
    frame = read(f"Note:,x\n{first}\n{PAIRS}")
    assert (list(frame), len(frame)) == (["Note:", "x"], 21)
    assert list(read(f"By:,Ann\nOn:,Monday\nnom,n\n{PAIRS}")) == ["nom", "n"]


def test_stray_quotes_that_pair_up_between_tabs_are_text():
    frame = read('p\tx\n"12 inch\t1\nb\t2\n5"\t9\nc\t1\n')
    assert frame.to_dict("list") == {"p": ['"12 inch', "b", '5"', "c"], "x": [1, 2, 9, 1]}


def test_a_total_of_rounded_figures_goes():
    assert len(read("a,share\nx,33.3\ny,33.3\nz,33.3\nTotal,100.0\n")) == 3


@pytest.mark.parametrize(
    ("content", "rows", "words"),
    [
        (f"a,b,c\n,m2,EUR\n{TRIPLES}", 21, ["line 2", "m2 EUR"]),
        (f"a,b\n{PAIRS}\nc,d\n{PAIRS}", 41, ["line 23", "--skip 22"]),
        (f"a,b,c\n{TRIPLES}\nd,e\nx,1\ny,2\n", 23, ["line 23", "--skip 22"]),
        (f"Report,Sales,North\n\na,b,c\n{TEXTS}", 21, ["line 3", "--skip 2"]),
        (f"a,b\n\nann,absent\n{PAIRS}", 21, ["line 3", "--skip 2"]),
    ],
    ids=["units", "two tables", "a narrower table", "a title over text", "one odd word"],
)
def test_what_is_unclear_is_kept_and_named(content, rows, words):
    outcome = cli("inspect", saved(content), "-f", "json")
    assert outcome.json["rows"] == rows and all(word in outcome.err for word in words)


@pytest.mark.parametrize(
    ("content", "option"),
    [
        (f"a,b\nx,1\ny,2\n\nc,d,e\n{TRIPLES}", "--skip 4"),
        (f"a,b\n{PAIRS}\nc,d,e\nx,1,2\n", "--skip-footer"),
        (f"a,b\n{TRIPLES}", "--no-header --skip 1"),
    ],
    ids=["a wider table", "a short wider table", "a name short"],
)
def test_what_cannot_be_kept_is_refused_with_the_option(content, option):
    assert refused(cli("inspect", saved(content)), option)


@pytest.mark.parametrize("quoting", [csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
@pytest.mark.parametrize("sep", ",\t")
@pytest.mark.parametrize("plain", [0, 300])
def test_backslashes_may_escape_quotes(quoting, sep, plain, pieces):
    texts = ["nut"] * plain + [f'12" pipe{sep} steel', 'the "big" one', "C:\\dir\\", 'a\n"b"'] * 9
    text = io.StringIO()
    writer = csv.writer(text, delimiter=sep, quoting=quoting, doublequote=False, escapechar="\\")
    writer.writerows([("item", "n"), *zip(texts, range(999), strict=False)])
    assert listed(read(text.getvalue())["item"]) == texts


@pytest.mark.parametrize(
    "odd", [['"Open road'], ['"Weird Al" live'], ['"Open', "road", 'movie"'], ['"'], ['"a', '"b']]
)
@pytest.mark.parametrize("plain", [0, 300])
def test_a_lone_quote_between_tabs_is_text(odd, plain, pieces):
    titles = ["a film"] * plain + odd + ["a film"] * 5
    lines = "".join(f"{at}\t{title}\t1990\n" for at, title in enumerate(titles))
    assert listed(read(f"id\ttitle\tyear\n{lines}")["title"]) == titles


def test_a_bare_na_is_missing_only_where_all_text_is_quoted():
    frame = read('"code","n"\n"NA",1\nNA,NA\n"FR",3\n"",""\n"",4\n')
    assert [listed(frame[name]) for name in frame] == [["NA", None, "FR", None], [1, None, 3, 4]]
    assert listed(read('"code","n"\nNA,1\nFR,2\n')["code"]) == ["NA", "FR"]
    assert listed(read('"a, b",n\nNA,1\n"c, d",2\n')["a, b"]) == ["NA", "c, d"]


def test_predict_has_a_row_for_each_line_that_could_be_one():
    cli("tree", saved(f"a,b,c\n{TRIPLES}"), "-t", "c", "--save", "model.json")
    rows = [",,", "u,1,2.5", ",,", "a,b,c", "# of kids,3", "v,2", "Total,6,2.5", "Source: me,,"]
    content = "\n".join(["Title", "a,b,c", *rows[:3], "", "# checked", *rows[3:], "", "The end"])
    outcome = cli("predict", "model.json", saved(content), "--keep", "a")
    kept = [row[0] for row in csv.reader(io.StringIO(outcome.out))]
    assert kept == ["a", *(row.split(",")[0] for row in rows)]


NAMES = ["id", "Total", "# of kids", "#", "(kg)", "[a]", "city name", "a, b", "All", "x;y"]
AWKWARD = [
    *("Total", "Grand Total", "ALL", "Sum", "Total Recall", "(none)", "[1, 2]", "(100)", "#1"),
    *("# a note", "## b", "NA", "None", "-", "--", "?", "", "", "New York", "a, b", "p;q", "a|b"),
    *("Jan 2025", 'a "b"', '\\"', "C:\\", "two\nlines", "a\tb", "a long review of a film", "key:"),
]


def awkward_table(rng):
    """Words may stand among the numbers of the first and last rows. No row is empty."""
    names, count = rng.sample(NAMES, rng.randint(1, 5)), rng.choice([2, 3, 8, 30, 70])
    makers = [
        lambda: rng.choice(AWKWARD),
        lambda: f"item {rng.randrange(999)}",
        lambda: rng.randrange(1000, 10**6),
        lambda: round(rng.uniform(-9, 9), 4),
    ]
    chosen = rng.choices(makers, k=len(names))
    rows = [[make() for make in chosen] for _ in range(count)]
    for row in (rows[0], rows[1], rows[-1]):
        row[:] = [rng.choice(AWKWARD) if rng.random() < 0.5 else cell for cell in row]
    rows = [row for row in rows if any(cell != "" for cell in row) and row != names]
    return names, [list(map(str, row)) for row in rows or [["x"] * len(names)]]


def check_awkward(seed):
    rng = random.Random(seed)
    (names, rows), sep = awkward_table(rng), rng.choice(",,;\t")
    sep, quoting = sep if len(names) > 1 else ",", rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    text = io.StringIO()
    if seed % 2:
        csv.writer(text, delimiter=sep, quoting=quoting).writerows([names, *rows])
    else:
        pd.DataFrame(rows, columns=names).to_csv(text, sep=sep, quoting=quoting, index=False)
    frame = read(text.getvalue(), categorical=names)
    assert list(frame) == names
    assert frame.astype(object).fillna("").to_numpy().tolist() == rows


def test_any_table_with_a_header_reads_back_with_every_row_and_name():
    for seed in range(300):
        check_awkward(seed)
