"""One module for each file format.

``decode(path)`` yields ``StoredImage`` objects, and ``encode(path, image)`` writes one. The tables
that select a module are in ``io.decoding`` and ``io.encoding``. Each module imports its library on
first use.
"""
