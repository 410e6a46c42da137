"""Copies the libraries that a wheel needs into it, with their licences.

python scripts/bundle_libraries.py WHEEL FOLDER
"""

import re
import shutil
import subprocess
import sys
import tempfile
from importlib import metadata
from pathlib import Path

MACOS = sys.platform == "darwin"


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def unpack(wheel, folder):
    output(sys.executable, "-m", "wheel", "unpack", "--dest", folder, wheel)
    (root,) = folder.iterdir()
    return root


def linked_libraries(wheel, work):
    """The system's files that the core loads, by name."""
    if MACOS:
        paths = output("delocate-listdeps", wheel).splitlines()
    else:
        (core,) = unpack(wheel, work / "plain").glob("feedline/_core*.so")
        paths = re.findall(r"=> (/\S+)", output("ldd", core))
    return {path.name: path for path in (Path(each).resolve() for each in paths)}


def repair(wheel, folder):
    if MACOS:
        output("delocate-wheel", "--wheel-dir", folder, wheel)
    else:
        output("auditwheel", "repair", "--wheel-dir", folder, wheel)
    (repaired,) = folder.iterdir()
    return repaired


def licences_of(library):
    """Homebrew keeps them in the library's own prefix, and Linux in its package."""
    prefix = library.parents[1]
    if found := [*prefix.glob("LICEN[CS]E*"), *prefix.glob("COPYING*")]:
        return found
    if shutil.which("dpkg-query"):
        package = output("dpkg-query", "--search", f"*/{library.parent.name}/{library.name}")
        return [Path("/usr/share/doc", package.partition(":")[0], "copyright")]
    if shutil.which("rpm"):
        return [Path(each) for each in output("rpm", "-qf", "--licensefiles", library).splitlines()]
    return []


def add_licences(root, name, files):
    if not files:
        sys.exit(f"Found no licence for {name}, so it cannot be shipped.")
    (information,) = root.glob("*.dist-info")
    folder = information / "licenses" / name
    folder.mkdir(parents=True, exist_ok=True)
    for file in files:
        shutil.copy(file, folder)


def bundle(wheel, destination, work):
    linked = linked_libraries(wheel, work)
    root = unpack(repair(wheel, work / "repaired"), work / "bundled")
    for copy in root.glob("feedline/.dylibs/*" if MACOS else "feedline.libs/*"):
        name = re.sub(r"-[0-9a-f]{8}\.", ".", copy.name)  # auditwheel adds a hash
        add_licences(root, name.partition(".")[0], licences_of(linked[name]))
    if not MACOS:  # the package has its own copy: see private_re2.py
        re2 = Path(output("c++", "-print-file-name=libre2.so").strip()).resolve()
        add_licences(root, "libre2", licences_of(re2))
    compiled_in = [file.locate() for file in metadata.files("pybind11") if file.name == "LICENSE"]
    add_licences(root, "pybind11", compiled_in)
    # pocketfft's licence is the comment that its header starts with.
    (header,) = (file for file in metadata.files("pythran") if file.name == "pocketfft.hpp")
    (work / "LICENSE").write_text(header.read_text().partition("*/")[0].removeprefix("/*"))
    add_licences(root, "pocketfft", [work / "LICENSE"])
    print(output(sys.executable, "-m", "wheel", "pack", "--dest-dir", destination, root), end="")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        bundle(*sys.argv[1:], Path(folder))
