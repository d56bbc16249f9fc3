"""Standard input in the forms in which other programs hand it over."""

import socket
import subprocess


def test_genomes_are_read_from_a_socket(request):
    brood = request.config.getoption("--binaries") / "brood"
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.sendall(b"b8x1\r\n")
        ours.shutdown(socket.SHUT_WR)
        words = [brood, "profile", "--genomes", "-", "--model", "3000,790"]
        assert "B8x1" in subprocess.check_output(words, stdin=theirs, text=True)
