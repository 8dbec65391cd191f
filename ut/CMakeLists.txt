# Unit tests link the library's parts, to reach what it does not export.
