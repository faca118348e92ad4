"""Random inputs for the hidden checks, with the results that they should give."""
