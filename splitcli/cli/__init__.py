"""The command line: one thin file per command. Nothing here imports pandas until it has to."""
