"""The defaults that the library and the command line share."""

DEFAULT_TIMEOUT = 300.0
DEFAULT_TOP_PAGES = 4
