"""`feedline.io.gfile`, under TensorFlow 1's names."""

from feedline._base import namespace as _namespace
from feedline.compat._names.spelling import with_signature as _as_v1
from feedline.io import gfile as _gfile

GFile = FastGFile = Open = _gfile.GFile
Copy = _as_v1(_gfile.copy, "oldpath:src newpath:dst overwrite")
DeleteRecursively = _as_v1(_gfile.rmtree, "dirname:path")
Exists = _as_v1(_gfile.exists, "filename:path")
Glob = _as_v1(_gfile.glob, "filename:pattern")
IsDirectory = _as_v1(_gfile.isdir, "dirname:path")
ListDirectory = _as_v1(_gfile.listdir, "dirname:path")
MakeDirs = _as_v1(_gfile.makedirs, "dirname:path")
MkDir = _as_v1(_gfile.mkdir, "dirname:path")
Remove = _as_v1(_gfile.remove, "filename:path")
Rename = _as_v1(_gfile.rename, "oldname:src newname:dst overwrite")
Stat = _as_v1(_gfile.stat, "filename:path")
Walk = _as_v1(_gfile.walk, "top in_order:topdown")

_namespace.guard(__name__)
