"""Build the notebooks from their text sources. docs/changing-a-lesson.md has the conventions."""
