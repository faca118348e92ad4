"""From what was handed in to the statements that each step needs. Nothing here runs student code."""
