"""Build the course's web site from the lessons' sources and the manual."""
