"""The instructor's spreadsheets: adjustments coming in, grades going out."""
