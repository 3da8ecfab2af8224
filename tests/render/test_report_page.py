"""A report shows what the commands give, as text, and holds no row."""

import os
import re
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import CUSTOMERS, SAMPLES, TENNIS, saved
from running import cli, process, refused

import splitcli

HOUSES, CROPS = SAMPLES / "houses.csv", SAMPLES / "crops.csv"
CHURN = [CUSTOMERS, "-t", "churned"]
HOSTILE = [
    "</script><script>alert(1)</script>",
    "<img src=x onerror=alert(2)>",
    '"><a href="https://example.invalid/">{{ 7 * 7 }}',
    "</style></svg>' &amp; \x1b[31m",
]


class Page(HTMLParser):
    """Its tags, and by section the text, the commands and the rows of its tables."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.rows, self.commands = [], {"": ""}, {}, []
        self._section, self._inside = "", None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, attributes := dict(attributes)))
        if tag == "section":
            self._section = attributes["id"]
            self.text[self._section], self.rows[self._section] = "", []
        elif tag == "tr":
            self.rows.setdefault(self._section, []).append([])
        elif tag == "td" or "sc-command" in attributes.get("class", ""):
            self._inside = self.rows[self._section][-1] if tag == "td" else self.commands
            self._inside.append("")

    def handle_endtag(self, tag):
        if tag in ("td", "pre", "summary"):
            self._inside = None

    def handle_data(self, data):
        self.text[self._section] += data
        if self._inside is not None:
            self._inside[-1] += data


def page_of(*arguments):
    outcome = cli("report", *arguments)
    assert outcome.status == 0, outcome.err
    return Page(outcome.out)


def found(frame, target="y", **options):
    return " ".join(repr(splitcli.report(frame, target, **options)).split())


def hostile_table():
    rng = np.random.default_rng(0)
    level, number = rng.integers(0, 4, 600), rng.normal(size=600)
    outcome = ((level < 2) ^ (number > 0.4) ^ (rng.random(600) < 0.1)) * 1
    columns = [np.take(HOSTILE, level), number, np.take(HOSTILE, outcome), rng.random(600)]
    return pd.DataFrame(dict(zip(HOSTILE, columns, strict=True)))


@pytest.mark.parametrize(
    ("file", "target", "options"),
    [
        (CUSTOMERS, "churned", {}),
        (CUSTOMERS, "churned", {"where": ["months > 9"], "class_weight": "balanced"}),
        (HOUSES, "price", {"min_leaf": 30}),
        (CROPS, "crop", {"raw": True}),
    ],
)
def test_it_holds_what_the_commands_give(file, target, options):
    report = splitcli.report(splitcli.read_table(file), target, **options).to_dict()
    lacks = {"bins": ["min_leaf"], "check": ["where", "class_weight"]}
    for command, *own in (["rank", "--pairs"], ["bins"], ["tree"], ["check"]):
        for name in options.keys() - lacks.get(command, ()):
            value = np.ravel(options[name]).tolist()
            own += [f"--{name.replace('_', '-')}", *value * (value != [True])]
        assert report[command] == cli(command, file, "-t", target, *own, "-f", "json").json


def test_the_page_shows_the_commands_figures_in_order():
    options = [*CHURN, "--exclude", "exit_survey"]
    page = page_of(*options, "--test", CUSTOMERS)
    assert " ".join(page.text) == " found ranking bins tree leaves test pairs leaks reading"

    def shows(cell, value):
        scale, text = (100, cell[:-1]) if "%" in cell else (1, cell.replace(",", ""))
        return abs(float(text) - scale * value) <= 0.5001 * 10 ** -len(text.partition(".")[2])

    ranked = cli("rank", *options, "-f", "json").json["features"]
    rows = [row for row in page.rows["ranking"] if row[1:]]
    assert len(rows) == len(ranked)
    for row, split in zip(rows, ranked, strict=True):
        assert row[1].startswith(split["feature"])
        assert split["identifier"] or shows(row[5], split["gain"])
    columns = cli("bins", *options, "-f", "json").json["features"]
    bins = [one for column in columns if column["significant"] for one in column["bins"]]
    for row, one in zip(filter(None, page.rows["bins"]), bins, strict=True):
        assert all(map(shows, row[1:], map(one.get, ["rows", "rate", "woe"])))
    leaves = pd.read_csv(saved(cli("tree", *options, "-f", "csv").out)).itertuples()
    for row, leaf in zip(filter(None, page.rows["leaves"]), leaves, strict=True):
        assert row[1] == leaf.rule
        assert all(map(shows, row[2:4] + row[5:], [leaf.rows, leaf.rate, leaf.lift, leaf.captured]))
    test = cli("tree", *options, "--test", CUSTOMERS, "-f", "json").json["test"]
    assert f"accuracy {test['measures']['accuracy']:.3f}" in page.text["test"]


def test_each_nodes_sql_selects_its_rows(clean, database):
    clean.to_sql("t", database)
    report = splitcli.report(clean, "churned")
    pattern = r'data-opens="(\d+)".*?(?:for its rows</p><pre[^>]*>(.*?)</pre>\n)?</div>'
    nodes = dict(re.findall(pattern, report.to_html("sqlite").split("<script>")[0], re.DOTALL))
    assert len(nodes) == len(report.tree.nodes) > 3
    for place, node in enumerate(report.tree.nodes):
        sql = Page(nodes[str(place)]).text[""] or "1"
        assert database.execute(f"SELECT SUM(\n{sql}) FROM t").fetchone() == (node.group.rows,)


def test_a_leak_comes_first_with_a_command_that_drops_it():
    for options in ([], ["--include", "EXIT_SURVEY,contract", "--first", "exit_survey"]):
        page = page_of(*CHURN, *options)
        assert page.text["found"].split()[3:7] == ["exit_survey", "gives", "churned", "away."]
        assert "misleading" in page.text["found"] and "trust the tree" not in page.text["found"]
        again = page_of(*page.commands[0].split()[2:])
        assert "No leak" in again.text["leaks"] and "contract tells most" in again.text["found"]
    assert " away" not in page_of(*CHURN, "--allow", "exit_survey").text["found"]


def test_a_suspected_leak_is_named_among_the_findings():
    text = page_of(*CHURN, "--warn", "leak:exit_survey").text["found"]
    assert "exit_survey may give churned away" in text


def test_the_sentences_suit_the_question():
    rng = np.random.default_rng(1)
    a, b, noise = rng.integers(0, 2, 400), rng.integers(0, 2, 400), rng.random(400)
    frame = pd.DataFrame({"a": a, "b": b})
    numbers = 10 * a + 30 * noise
    pattern = r"Where a = 1, y averages (\S+) over (\d+) rows, against (\S+) in the rest"
    said = map(float, re.search(pattern, found(frame.assign(y=numbers))).groups())
    means = pd.Series(numbers).groupby(a).mean()
    assert list(said) == pytest.approx([means[1], a.sum(), means[0]], abs=0.05)
    classes = np.where(noise < 0.4, "z", np.where(a, "x", "w"))
    assert "the commonest of its 3 classes" in found(frame.assign(y=classes))
    nothing = found(frame.assign(y=noise < 0.4))
    assert "No column beats chance" in nothing and "tells most" not in nothing
    assert "matter together" in found(frame.assign(y=(a != b) ^ (noise < 0.1)))
    assert "too small" in found(splitcli.read_table(TENNIS), "play")
    assert "too few rows" in splitcli.report(frame.assign(y=noise)[:6], "y").to_html()


def test_the_command_repeats_the_page():
    text = CUSTOMERS.read_text().replace(",", "\t").replace("age", "it's $age")
    saved("min-leaf = 20\nraw = false\n", "my.toml")
    options = ["--sep", "\t", "--header", "--exclude", "it's $age", "--na", "", "--split", "auto"]
    options += ["--config", "my.toml", "-t", "churned", "-o", "a b.html"]
    assert cli("report", *options, "--", saved(text, "-x y.tsv")).status == 0
    first = Page(Path("a b.html").read_text())
    command = first.commands[-1]
    assert "--min-leaf 20" in command and "--split auto" in command
    Path("a b.html").unlink()
    script = f'splitcli() {{ "{sys.executable}" -m splitcli "$@"; }}; {command}'
    subprocess.run(["bash", "-c", script], check=True, capture_output=True)
    second = Page(Path("a b.html").read_text())
    assert second.rows == first.rows and second.commands == first.commands


def test_standard_input_and_the_disk_give_the_same_page(monkeypatch):
    options = ["-t", "churned", "--where", "months > 9"]
    piped = Page(process("report", "-", *options, input=CUSTOMERS.read_bytes()).out)
    monkeypatch.setattr("splitcli.partitions.runtime.Runtime.fits", lambda *_: False)
    assert piped.rows == page_of(CUSTOMERS, *options).rows
    assert "on standard input" in piped.text["reading"]


@pytest.mark.parametrize("options", [[], ["--raw"], ["--raw", "--first", "id", "--max-depth", "1"]])
def test_no_identifier_or_quoted_cell_is_in_the_page(options):
    rng = np.random.default_rng(2)
    y = np.sort(rng.integers(0, 2, 300))
    frame = pd.DataFrame(
        {"id": [f"secret{n:03}" for n in range(300)], "y": np.take(["no", "yes"], y)}
    )
    frame["remark"] = frame["y"] + " said " + frame["id"]
    frame["email"] = frame["id"].where(rng.random(300) < 0.1 + 0.4 * y)
    frame["amount"] = ["secret", *rng.random(299)]
    file = saved("Prepared by secret\n\n" + frame.to_csv(index=False))
    outcome = cli("report", file, "-t", "y", *options)
    assert outcome.status == 0 and "secret" in outcome.err
    assert "secret" in cli("check", file, "-t", "y").out
    assert "secret" not in outcome.out and "left out 1 line above" in outcome.out


def test_a_key_that_repeats_is_withheld_too():
    customer = np.arange(3000) // 10
    frame = pd.DataFrame({"email": [f"secret{n}@x.org" for n in customer], "y": customer % 2})
    report = splitcli.report(frame, "y")
    assert report.tree.root.feature == "email" and "secret" not in report.to_html()


def test_stray_classes_of_the_test_rows_are_not_named(clean):
    test = clean[:50].assign(churned=["secret 1", "secret 2", *clean["churned"][2:50]])
    page = splitcli.report(clean, "churned", test=test).to_html()
    assert "secret" not in page and "any other" in page


def test_a_pair_that_says_most_comes_with_its_figures_and_its_command():
    a, b = np.random.default_rng(0).integers(0, 2, (2, 400))
    frame = pd.DataFrame({"a": a, "b": b, "y": a ^ b})
    report = splitcli.report(frame, "y")
    text = " ".join(repr(report).split())
    assert "more than any one column" in text and "against 0% where" in text
    assert "first=['a', 'b']" in text or "first=['b', 'a']" in text
    assert "Two together might" not in report.to_html()


def test_a_rare_class_is_not_judged_by_accuracy():
    x = np.arange(3000) % 100
    frame = pd.DataFrame({"x": x, "y": (x < 10) & (np.arange(3000) % 7 == 0)})
    text = " ".join(repr(splitcli.report(frame, "y")).split())
    assert "above one of the commoner 96% of the time" in text and "always guessing" not in text


def test_a_large_result_makes_a_small_page():
    rng = np.random.default_rng(3)
    frame = pd.DataFrame(rng.integers(0, 2, (3000, 120))).add_prefix("c")
    level = rng.integers(0, 900, 3000)
    frame["level"] = [f"{n} {'long ' * 40}" for n in level]
    frame["y"] = [f"class {n}" for n in level % 40 + rng.integers(0, 2, 3000)]
    report = splitcli.report(frame, "y", max_leaves=150, split="binary", test=frame)
    assert len((html := report.to_html()).encode()) < 1e6
    assert all(f"{words} not shown" in html for words in ("21 more columns", "50 more leaves"))


def test_every_result_shows_in_a_notebook_as_text_in_tables():
    frame, target = hostile_table(), HOSTILE[2]
    drawn = [
        splitcli.report(frame, target),
        splitcli.grow(frame, target, prune="cv", test=frame),
        splitcli.explain(frame, target, HOSTILE[1]),
    ]
    tabled = [
        splitcli.rank(frame, target, pairs=True),
        splitcli.bins(frame, target),
        splitcli.inspect(frame),
        splitcli.drift(frame[:300], frame[300:]),
    ]
    worded = [
        splitcli.check(frame.assign(copy=frame[target]), target),
        splitcli.baseline(frame, target),
    ]
    for results, needed in ((drawn, {"svg", "table"}), (tabled, {"table"}), (worded, {"p"})):
        for result in results:
            page = Page(html := result._repr_html_())
            tags = {tag for tag, _ in page.tags}
            assert (
                needed <= tags
                and tags.isdisjoint({"script", "img", "a"})
                and "\x1b" not in re.sub(r"(?s)<pre.*?</pre>", "", html)
            )
            assert any(name[:20] in page.text[""] for name in HOSTILE)
    style = re.sub(
        r"(?s)/\*.*?\*/|@media[^{]*\{", "", re.search("(?s)<style>(.*?)</style>", html)[1]
    )
    selectors = [one for group in re.findall(r"([^{}]+)\{", style) for one in group.split(",")]
    assert all(selector.strip().startswith(".splitcli") for selector in selectors)


def test_refusals():
    assert refused(cli("report", TENNIS), "--target")
    assert refused(cli("report", saved("a,b\n1,2\n"), "-t", "a", "-o", "table.csv"), "input")
    with pytest.raises(splitcli.SplitError, match="sqlite"):
        splitcli.report(splitcli.read_table(TENNIS), "play").to_html("sqlit")


def test_other_commands_do_not_load_jinja():
    runs = [[name, str(TENNIS), "-t", "play"] for name in ("rank", "tree", "bins", "check")]
    code = f"import sys; from splitcli.cli.app import run; [*map(run, {runs})]; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "pandas" in loaded and "jinja2" not in loaded


def test_in_a_browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on the PATH")
    playwright = pytest.importorskip("playwright.sync_api")
    report = splitcli.report(hostile_table(), HOSTILE[2])
    report.save("report.html")
    address, events = Path(os.path.abspath("report.html")).as_uri(), []
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(
            executable_path=chromium, args=["--disable-gpu", "--disable-quic"]
        )
        page = browser.new_page(viewport={"width": 390, "height": 800})
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda one: events.append(one))
        page.on("request", lambda request: events.append(request.url))
        page.goto(address)
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert page.locator("img, a:not(nav a)").count() == 0

        def sizes():
            return list(map(int, page.locator("#leaves td:nth-child(3)").all_text_contents()))

        before = sizes()
        for wanted in (sorted(before, reverse=True), sorted(before), before):
            page.locator("#leaves th button", has_text="rows").click()
            assert sizes() == wanted
        place, rule = next(iter(report.tree.rules().items()))
        page.locator(f'[data-node="{place}"]').click()
        shown, sql = page.locator("dialog[open] pre").all_text_contents()
        assert shown == rule and "CASE" in sql
        browser.close()
    assert events == [address]
