"""The studies that the workflow runs, with one package for each chapter."""
