import os
import sys

# `python -m` puts the working folder first on the path, where a student's random.py would shadow Python's.
if os.path.abspath(sys.path[0]) == os.getcwd():
    del sys.path[0]

from grader.cli import main

if __name__ == "__main__":
    main()
