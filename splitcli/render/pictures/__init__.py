"""Pictures, as SVG that needs no script, style sheet or font of its own."""
