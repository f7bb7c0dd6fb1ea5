"""The voc preset fetches its archive, from a server that the test starts on this machine."""

import hashlib
import io
import json
import subprocess
import sys
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from mtmkl.datasets.demo import generate_demo
from mtmkl.launch import WORKFLOW_ROOT


@pytest.mark.slow
def test_cut_off_and_damaged_downloads_leave_nothing_and_a_whole_one_is_read(tmp_path):
    generate_demo(tmp_path / "devkit", 160, seed=0)
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        archive.add(tmp_path / "devkit", "VOCdevkit/VOC2009")
    whole = buffer.getvalue()
    answers = [whole[:9000], whole[::-1], whole]

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Length", str(len(whole)))
            self.end_headers()
            self.wfile.write(answers.pop(0))

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        download = {
            "url": f"http://127.0.0.1:{server.server_port}/voc.tar",
            "checksum": f"sha256:{hashlib.sha256(whole).hexdigest()}",
        }
        command = [sys.executable, "-m", "snakemake", "check", "-s", WORKFLOW_ROOT / "Snakefile"]
        command += ["--cores=1", "--config", "preset=voc", f"download={json.dumps(download)}"]
        out = tmp_path / "results/voc"
        for cause in ("failed", "does not have the checksum"):
            result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
            assert result.returncode != 0
            assert cause in result.stderr
            assert not [*out.glob("data"), *out.glob(".partial-*")]
        subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
        server.shutdown()
    assert json.loads((out / "work/summary.json").read_text())["items"] == 160
