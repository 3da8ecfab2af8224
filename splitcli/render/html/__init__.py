"""Results as HTML: a report's page, and what a notebook shows. Only `writer.py` knows Jinja."""
