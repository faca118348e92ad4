"""The author's tools: new, build, verify, release and the demo class."""
