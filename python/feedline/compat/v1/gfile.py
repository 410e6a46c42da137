"""`feedline.io.gfile`, under TensorFlow 1's names."""

from feedline._base import namespace as _namespace
from feedline.compat._names.spelling import with_signature as _with_signature
from feedline.io import gfile as _gfile

GFile = FastGFile = Open = _gfile.GFile
Copy = _with_signature(_gfile.copy, "oldpath:src newpath:dst overwrite")
DeleteRecursively = _with_signature(_gfile.rmtree, "dirname:path")
Exists = _with_signature(_gfile.exists, "filename:path")
Glob = _with_signature(_gfile.glob, "filename:pattern")
IsDirectory = _with_signature(_gfile.isdir, "dirname:path")
ListDirectory = _with_signature(_gfile.listdir, "dirname:path")
MakeDirs = _with_signature(_gfile.makedirs, "dirname:path")
MkDir = _with_signature(_gfile.mkdir, "dirname:path")
Remove = _with_signature(_gfile.remove, "filename:path")
Rename = _with_signature(_gfile.rename, "oldname:src newname:dst overwrite")
Stat = _with_signature(_gfile.stat, "filename:path")
Walk = _with_signature(_gfile.walk, "top in_order:topdown")

__getattr__ = _namespace.guard(__name__)
