import hashlib
import io
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from label_files import read, write

from mtmkl.datasets import limits
from mtmkl.datasets.archives import contents, fetch
from mtmkl.errors import InputError

FILES = {"set/cat/1.jpg": b"c" * 512, "set/dog/1.jpg": b"d" * 512}


def tar_of(files, mode="w"):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode=mode) as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            if isinstance(data, str):
                member.type, member.linkname, data = tarfile.SYMTYPE, data, b""
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return content.getvalue()


def zip_of(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def flipped(content, place):
    changed = bytearray(content)
    changed[place] ^= 0xFF
    return bytes(changed)


@pytest.fixture
def serve(monkeypatch):
    """Starts a loopback server that announces ``length`` bytes and sends ``content``."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    servers = []

    def serve(name, content, length=None, status=200):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(status)
                self.send_header("Content-Length", str(length or len(content)))
                self.end_headers()
                self.wfile.write(content)

        servers.append(HTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=servers[-1].serve_forever, args=(0.01,)).start()
        return f"http://127.0.0.1:{servers[-1].server_port}/{name}"

    yield serve
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.mark.parametrize(
    ("name", "algorithm", "content"),
    [
        ("a.tar", "sha256", tar_of(FILES)),
        ("a.zip?download=1", "md5", zip_of({"outer/inner.tar.gz": tar_of(FILES, "w:gz")})),
    ],
    ids=["tar", "tar.gz in a zip"],
)
def test_a_download_is_checked_unpacked_and_kept(tmp_path, serve, name, algorithm, content):
    checksum = f"{algorithm}:{hashlib.new(algorithm, content).hexdigest()}"
    folder = fetch(serve(name, content), checksum, tmp_path / "data")
    assert read(folder).names == ["cat/1.jpg", "dog/1.jpg"]
    assert list(tmp_path.iterdir()) == [folder]
    assert fetch(serve(name, b"", status=500), checksum, folder) == folder


@pytest.mark.parametrize(
    ("fault", "message"), [("cut off", "failed"), ("damaged", "checksum"), ("gone", "404")]
)
def test_a_failed_download_leaves_nothing(tmp_path, serve, fault, message):
    content = tar_of(FILES)
    sent = {"cut off": content[:700], "damaged": flipped(content, 600)}.get(fault, content)
    url = serve("a.tar", sent, len(content), 404 if fault == "gone" else 200)
    with pytest.raises(InputError, match=message):
        fetch(url, f"sha256:{hashlib.sha256(content).hexdigest()}", tmp_path / "data")
    assert not list(tmp_path.iterdir())


def test_a_download_does_not_replace_other_files(tmp_path, serve):
    write(tmp_path / "mine.txt", "keep")
    with pytest.raises(InputError, match="already holds other files"):
        fetch(serve("a.tar", b""), "md5:" + "0" * 32, tmp_path)


BAD_ARCHIVES = {
    "parent.tar": (tar_of({**FILES, "../escaped": b"x"}), "not safe"),
    "link.tar": (tar_of({**FILES, "link": "../.."}), "not safe"),
    "parent.zip": (zip_of({**FILES, "..\\escaped": b"x"}), "not safe"),
    "cut in a file.tar": (tar_of(FILES)[:700], "damaged"),
    "cut between files.tar": (tar_of(FILES)[:1024], "damaged"),
    "second header.tar": (flipped(tar_of(FILES), 1030), "damaged"),
    "checksum.tar.gz": (flipped(tar_of(FILES, "w:gz"), -6), "damaged"),
    "flipped.zip": (flipped(zip_of(FILES), 700), "damaged"),
    "cut.zip": (zip_of(FILES)[:-40], "damaged"),
}


@pytest.mark.parametrize("name", BAD_ARCHIVES)
def test_a_bad_archive_is_refused_and_leaves_nothing(tmp_path, name):
    content, message = BAD_ARCHIVES[name]
    with pytest.raises(InputError, match=message):
        contents(write(tmp_path / name, content), tmp_path / "out")
    assert not list((tmp_path / "out").iterdir())


@pytest.mark.parametrize(("name", "pack"), [("a.tar", tar_of), ("a.zip", zip_of)])
def test_the_size_of_an_archive_is_limited(tmp_path, monkeypatch, name, pack):
    monkeypatch.setattr(limits, "MAX_ARCHIVE_BYTES", 1000)
    with pytest.raises(InputError, match="past the limit"):
        contents(write(tmp_path / name, pack(FILES)), tmp_path / "out")
