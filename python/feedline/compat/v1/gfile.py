"""`feedline.io.gfile`, under TensorFlow 1's names."""

from feedline._base import namespace as _namespace
from feedline.compat._names.spelling import respelled as _respelled
from feedline.io import gfile as _gfile

GFile = FastGFile = Open = _gfile.GFile
Copy = _respelled(_gfile.copy, "oldpath:src newpath:dst overwrite")
DeleteRecursively = _respelled(_gfile.rmtree, "dirname:path")
Exists = _respelled(_gfile.exists, "filename:path")
Glob = _respelled(_gfile.glob, "filename:pattern")
IsDirectory = _respelled(_gfile.isdir, "dirname:path")
ListDirectory = _respelled(_gfile.listdir, "dirname:path")
MakeDirs = _respelled(_gfile.makedirs, "dirname:path")
MkDir = _respelled(_gfile.mkdir, "dirname:path")
Remove = _respelled(_gfile.remove, "filename:path")
Rename = _respelled(_gfile.rename, "oldname:src newname:dst overwrite")
Stat = _respelled(_gfile.stat, "filename:path")
Walk = _respelled(_gfile.walk, "top in_order:topdown")

__getattr__ = _namespace.guard(__name__)
