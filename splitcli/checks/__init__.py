"""Gates: leaks, assertions, baselines and drift. docs/checks.md gives the rules."""
