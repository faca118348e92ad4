"""The student's loop: check, watch, hint, and checks inside a notebook."""
