"""The texts that stand for a missing cell."""

# The sure ones are seldom anything else, where "None" or "." may well be a level.
_SURE_WORDS, _SURE_SIGNS = ["NA", "N/A", "NaN", "null"], ["?", "-", "--", "#N/A"]
_WORDS = [*_SURE_WORDS, "N.A.", "NaT", "None", "nil", "missing", "<NA>", "(null)"]
_SIGNS = [*_SURE_SIGNS, "---", "–", "—", ".", "..", "...", "…", "\\N", ":", "0000-00-00"]
_SIGNS += ["#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"]

MARKERS = frozenset(_SIGNS).union(*((w, w.lower(), w.upper(), w.title()) for w in _WORDS))
SURE_MARKERS = frozenset(map(str.casefold, _SURE_WORDS + _SURE_SIGNS))
