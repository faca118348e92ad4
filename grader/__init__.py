"""A step-by-step autograder for PyTorch exercises. docs/architecture.md is the map."""
