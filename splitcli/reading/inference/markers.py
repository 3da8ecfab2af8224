"""The texts that stand for a missing cell."""

# These cannot be an answer, where "None", "missing" or "-" may well be a level.
_SURE_WORDS = ["NA", "N/A", "N.A.", "NaN", "NaT", "null", "<NA>", "(null)"]
_SURE_SIGNS = ["?", "\\N", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"]
_WORDS = [*_SURE_WORDS, "None", "nil", "missing"]
_SIGNS = [*_SURE_SIGNS, "-", "--", "---", "–", "—", ".", "..", "...", "…", ":", "0000-00-00"]

MARKERS = frozenset(_SIGNS).union(*((w, w.lower(), w.upper(), w.title()) for w in _WORDS))
SURE_MARKERS = frozenset(map(str.casefold, _SURE_WORDS + _SURE_SIGNS))
