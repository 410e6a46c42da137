"""Files in object stores and on the web, through fsspec. Names are bound (see `_base.urls`)."""
