"""Reads a static site, whose data files are compressed."""

import base64
import json
import re
import zlib


def content(path):
    """The bytes of any file, or the JSON in one of app/data."""
    raw = path.read_bytes()
    if not re.fullmatch(r"\d+-.*\.js", path.name):
        return raw
    (packed,) = re.fullmatch(rb'buildtrendFile\("[^"]+", "([^"]+)"\);\n', raw).groups()
    return zlib.decompress(base64.b64decode(packed))


def views(site, stem):
    return json.loads(content(site / "app" / "data" / f"{stem}.js"))


def files_with(folder, text):
    """The names of the files below `folder` that have the text."""
    return [p.name for p in folder.rglob("*") if p.is_file() and text.encode() in content(p)]
