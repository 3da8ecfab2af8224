"""Rules as SQL that selects in a database the rows that they select in the file.

Everything is written in standard SQL, which sqlglot turns into another dialect.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from math import isfinite

from splitcli.reading.inference.evidence import MOST_RESPELLINGS
from splitcli.table.columns import Kind
from splitcli.table.conventions import Conventions, Mending
from splitcli.table.rules import Rule, sql_literal, sql_name
from splitcli.util.text import listed, quoted

# There NaN is not NULL, and sorts above every number.
_NAN_IS_HIGHEST = ("duckdb", "postgres", "spark", "snowflake")
# There text is usually compared without regard to case or accents.
_EXACT_TEXT = {"mysql": "CAST({} AS BINARY)", "tsql": "{} COLLATE Latin1_General_BIN2"}
_SQLITE_ROUNDS = "-- SQLite rounds integers from 2^63, so rows near such a threshold may go astray."


class SqlWriter:
    def __init__(self, dialect: str, kinds: dict[str, Kind], conventions: Conventions) -> None:
        self.dialect, self.kinds = dialect, kinds
        self.mended = {name: conventions.mended.get(name, Mending()) for name in kinds}
        self._condition = cache(self._write_condition)

    def comment(self) -> str:
        """Names the dialect, and what the SQL takes for granted."""
        lines = [f"Dialect: {self.dialect}."]
        if self.dialect == "standard":
            lines = [
                "Dialect: standard SQL, where a missing cell is NULL and never NaN.",
                "MySQL, Spark and BigQuery would misread it: give --dialect.",
            ]
        for kind, held in ((Kind.NUMERIC, "numbers"), (Kind.DATETIME, "dates or timestamps")):
            names = [quoted(name) for name in self.kinds if self._was_text(name, kind)]
            if names:
                lines.append(f"These must hold {held}, not text: {listed(names, len(names))}.")
        lines += [
            f"{quoted(name)} has over {MOST_RESPELLINGS:,} spellings; the rest are not listed."
            for name, mending in self.mended.items()
            if len(mending.respelled) >= MOST_RESPELLINGS
        ]
        return "".join(f"-- {line}\n" for line in lines)

    def case(self, cases: Sequence[tuple[Sequence[Rule], object]]) -> str:
        """The value of the first case whose rules all pass. The last takes every other row."""
        *tested, (_, otherwise) = cases
        lines = [
            f"  WHEN {' AND '.join(map(self._condition, rules))} THEN {self._value(value)}"
            for rules, value in tested
        ]
        otherwise = self._value(otherwise)
        ends = [end for rules, _ in tested for rule in rules for end in (rule.above, rule.at_most)]
        is_rounded = self.dialect == "sqlite" and any(type(x) is int and x >= 2**63 for x in ends)
        opening = [_SQLITE_ROUNDS] * is_rounded + ["CASE"]
        return "\n".join([*opening, *lines, f"  ELSE {otherwise}", "END"]) if lines else otherwise

    def name(self, name: str) -> str:
        return self._translated(sql_name(name))

    def _was_text(self, name: str, kind: Kind) -> bool:
        mending = self.mended[name]
        words = len(_numbers(mending.emptied)) < len(mending.emptied)
        return self.kinds[name] is kind and (mending.parsed or words)

    def _value(self, value: object) -> str:
        if value is None:
            return "NULL"
        has_no_booleans = isinstance(value, bool) and self.dialect == "tsql"
        return self._translated(sql_literal(int(bool(value)) if has_no_booleans else value))

    def _write_condition(self, rule: Rule) -> str:
        write = {Kind.NUMERIC: self._on_numbers, Kind.DATETIME: self._on_dates}
        on_kind = write.get(self.kinds[rule.feature], self._on_levels)
        return self._translated(on_kind(rule, sql_name(rule.feature), self.mended[rule.feature]))

    def _on_numbers(self, rule: Rule, column: str, mending: Mending) -> str:
        column = _nulled(column, _numbers(mending.emptied))
        # Whole numbers that a double would round are in a column that has no NaN.
        is_huge = any(type(x) is int and abs(x) > 2**53 for x in (rule.above, rule.at_most))
        if self.dialect in _NAN_IS_HIGHEST and not is_huge:
            column = f"NULLIF({column}, CAST('NaN' AS DOUBLE))"
        elif self.dialect == "bigquery":
            column = f"CASE WHEN {column} = {column} THEN {column} END"
        return rule.sql(column)

    def _on_dates(self, rule: Rule, column: str, mending: Mending) -> str:
        moment = "'{}+00:00'" if mending.zoned else "'{}'"
        if self.dialect == "sqlite":  # Its dates are text, in several forms.
            column, moment = f"JULIANDAY({column})", f"JULIANDAY({moment})"
        elif self.dialect == "mysql" and mending.zoned:  # It ignores the offset of a bare string.
            moment = f"CAST({moment} AS DATETIME(6))"
        return rule.sql(column, moment)

    def _on_levels(self, rule: Rule, column: str, mending: Mending) -> str:
        if rule.boolean:
            return rule.sql()
        if mending.trimmed:
            column = f"TRIM({column})"
        column = _EXACT_TEXT.get(self.dialect, "{}").format(column)
        column = _nulled(column, _spellings(mending.emptied, mending))
        return replace(rule, levels=rule.levels and _spellings(rule.levels, mending)).sql(column)

    def _translated(self, standard: str) -> str:
        if self.dialect == "standard":
            return standard
        from sqlglot import exp, parse_one

        # In brackets, so that a lone literal can be replaced too.
        tree = exp.Paren(this=parse_one(standard))
        for text in list(tree.find_all(exp.Literal)) if self.dialect == "tsql" else ():
            if text.is_string and not text.name.isascii():
                text.replace(exp.National(this=text.name))
        return tree.this.sql(self.dialect)


def _spellings(levels: Sequence[str], mending: Mending) -> tuple[str, ...]:
    """Each is listed, as databases disagree on the case of letters outside ASCII."""
    wanted = set(levels)
    return tuple(sorted(wanted | {cell for cell, level in mending.respelled if level in wanted}))


def _numbers(words: Sequence[str]) -> list[float]:
    numbers: list[float] = []
    for word in words:
        with suppress(ValueError):
            numbers += filter(isfinite, [float(word)])
    return numbers


def _nulled(column: str, values: Sequence[object]) -> str:
    for value in values:
        column = f"NULLIF({column}, {sql_literal(value)})"
    return column
