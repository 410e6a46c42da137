"""Files in object stores and on the web, through fsspec. Names here are bound (see `_base.urls`)."""
