"""HTTPS, with real clients."""

import socket
import subprocess

import pytest
from harness import CAPTURES, clean_environment
from server_harness import TIMEOUT, Server, make_certificate


def run(*command):
    env = clean_environment()
    return subprocess.run(
        command, env=env, input="", capture_output=True, text=True, timeout=TIMEOUT
    )


@pytest.fixture
def tls(tmp_path):
    return make_certificate(tmp_path, "server")


def test_ctest_submits_and_curl_reads(bt, tls):
    with Server(bt, **tls) as server:
        assert f"listening on {server.url}\n" in server.log
        (bt.folder / "submit.cmake").write_text(f"""
            set(CTEST_SOURCE_DIRECTORY "{bt.folder}")
            set(CTEST_BINARY_DIRECTORY "{bt.folder}")
            set(CTEST_CURL_OPTIONS CURLOPT_SSL_VERIFYPEER_OFF)
            ctest_start(Experimental)
            ctest_submit(FILES "{CAPTURES}/ninja-instrumented/03-Build.xml"
                         SUBMIT_URL "{server.url}/submit.php?project=Secure")
        """)
        run("ctest", "-S", bt.folder / "submit.cmake").check_returncode()
        curl = ["curl", "-sS", "--cacert", tls["tls_cert"]]
        assert '"Secure"' in run(*curl, f"{server.url}/api/builds").stdout
        assert f'"{server.url}/submit.php?project=' in run(*curl, server.url).stdout
        assert run(*curl, f"http://{server.authority}/healthz").returncode != 0


@pytest.mark.parametrize(("version", "taken"), [("1_1", False), ("1_2", True), ("1_3", True)])
def test_old_versions_are_refused(bt, tls, version, taken):
    with Server(bt, **tls) as server:
        options = [f"-tls{version}", "-cipher", "DEFAULT@SECLEVEL=0", "-connect", server.authority]
        assert (run("openssl", "s_client", *options).returncode == 0) == taken


def test_a_stalled_handshake_is_dropped(bt, tls):
    with Server(bt, max_idle=1, **tls) as server:
        with socket.create_connection((server.host, server.port), TIMEOUT) as stalled:
            stalled.sendall(b"\x16\x03\x01")
            assert b"HTTP" not in stalled.makefile("rb").read()


def test_wrong_files_are_named(bt, tls):
    def refusal(status=1, **files):
        return bt.run("serve", listen="127.0.0.1:0", status=status, **{**tls, **files}).stderr

    assert "go together" in refusal(2, tls_key="")
    assert "missing.key" in refusal(tls_key="missing.key")
    assert "server.crt holds no PRIVATE KEY" in refusal(tls_key=tls["tls_cert"])
    assert "server.key holds no CERTIFICATE" in refusal(tls_cert=tls["tls_key"])
    assert "certificate's own" in refusal(tls_key=make_certificate(bt.folder, "other")["tls_key"])
