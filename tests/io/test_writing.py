"""What is written takes the place of the old result, and of nothing else."""

import os
import re
import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import BUILD, refusal, run, saved

PROGRAM = BUILD / "geodesica"
FILE = ["decode", "space", "new.npy", "-o"]
FOLDER = ["import", "--data", "new.npy", "-o"]
NEW = [[1.0, 2.0]]


@pytest.fixture(autouse=True)
def old_results(in_scratch_folder):
    saved("new", NEW)
    run("import", "--data", saved("old", np.eye(2)), "--labels", saved("labels", [1, 2]), "-o", "space")


def shell(script, *prefix):
    result = subprocess.run([*prefix, "sh", "-ec", script, PROGRAM], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout.split()


def needs(*command):
    if not shutil.which(command[0]) or subprocess.run([*command, "true"], capture_output=True, check=False).returncode:
        pytest.skip(f"{command[0]} cannot run here")
    return command


def names(folder):
    return sorted(file.name for file in Path(folder).iterdir())


def test_permissions_and_owners_are_kept():
    Path("space/notes.txt").write_text("mine")
    os.utime("space/notes.txt", (0, 0))
    modes = {"old.npy": 0o440, "space": 0o2770, "space/codes.npy": 0o600, "space/notes.txt": 0o604}
    for name, mode in modes.items():
        if os.geteuid() == 0:
            os.chown(name, 1234, 4321)
        Path(name).chmod(mode)

    def access():
        return [(status.st_mode, status.st_uid, status.st_gid) for status in map(os.stat, modes)]

    before = access()
    run(*FILE, "old.npy")
    run(*FOLDER, "space")
    assert access() == before
    assert np.load("old.npy").tolist() == np.load("space/codes.npy").tolist() == NEW
    assert Path("space/notes.txt").stat().st_mtime == 0


def test_an_access_list_is_kept():
    entries = [(1, 6, -1), (2, 6, 1234), (4, 0, -1), (16, 6, -1), (32, 0, -1)]
    access_list = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr("old.npy", "system.posix_acl_access", access_list)
    except OSError:
        pytest.skip("this file system has no access lists")
    run(*FILE, "old.npy")
    assert os.getxattr("old.npy", "system.posix_acl_access") == access_list


@pytest.mark.parametrize(("file", "folder"), [("old.npy", "space"), ("fresh.npy", "fresh")], ids=["there", "not yet"])
def test_a_symbolic_link_is_followed(file, folder):
    Path("links").mkdir()
    for words, link, target in ((FILE, "links/a.npy", file), (FOLDER, "links/b", folder)):
        Path(link).symlink_to(f"../{target}")
        run(*words, link)
        assert Path(link).is_symlink()
    assert np.load(file).tolist() == np.load(f"{folder}/codes.npy").tolist() == NEW
    Path("lost.npy").symlink_to("missing/a.npy")
    assert "missing does not exist" in refusal(*FILE, "lost.npy")


def test_a_name_may_be_as_long_as_the_file_system_allows():
    run(*FILE, name := "x" * 251 + ".npy")
    assert np.load(name).tolist() == NEW


def test_the_current_folder_stays_the_current_folder():
    assert shell('cd space; "$0" import --data ../new.npy -o .; ls -A') == ["codes.npy", "decoder.onnx", "space.toml"]
    assert np.load("space/codes.npy").tolist() == NEW
    assert "space.toml" in shell('mkdir empty; cd empty; "$0" fit ../old.npy --dim 1 --epochs 1 -o . >../log; ls')


def test_a_sub_folder_of_the_user_is_left_alone():
    Path("space/runs").mkdir()
    assert shell('cd space/runs; "$0" import --data ../../new.npy -o ..; touch later; ls ../runs') == ["later"]
    assert names("space") == ["codes.npy", "decoder.onnx", "runs", "space.toml"]


def test_mount_points():
    Path("mounted").mkdir()
    Path("file.npy").touch()
    Path("space/lost+found").mkdir()
    script = """mount --bind space mounted; "$0" import --data new.npy -o mounted
    mount --bind old.npy file.npy; "$0" decode space new.npy -o file.npy
    mount -t tmpfs none mounted; mkdir mounted/lost+found; "$0" import --data new.npy -o mounted; ls -A mounted"""
    assert shell(script, *needs("unshare", "--map-root-user", "--mount")) == names("space")
    assert np.load("old.npy").tolist() == np.load("space/codes.npy").tolist() == NEW


def test_a_stopped_run_in_the_current_folder_keeps_its_checkpoint_inside():
    saved("many", np.random.default_rng(0).normal(size=(64, 2)))
    Path("out").mkdir()
    words = [PROGRAM, "fit", "../many.npy", "--dim", "1", "--epochs", "1000000", "--validation", "0", "-o", "."]
    with subprocess.Popen(words, cwd="out") as process:
        # Until it catches the request to terminate.
        while not int(re.search(r"SigCgt:\s*(\w+)", Path(f"/proc/{process.pid}/status").read_text())[1], 16) >> 14 & 1:
            assert process.poll() is None
        process.terminate()
    assert names("out") == [".checkpoint"]
    assert "space.toml" in shell('cd out; "$0" fit ../many.npy --dim 1 --epochs 1 -o . >../log; ls')
    assert ".checkpoint" not in names("out")


def traced(words, *options, cwd="."):
    command = [*needs("strace", "-o", Path("trace").resolve()), "-y", *options, PROGRAM, *words]
    # The leak checker cannot run under a tracer.
    environment = os.environ | {"ASAN_OPTIONS": "detect_leaks=0"}
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, check=False).returncode


@pytest.mark.parametrize("words", [[*FILE, "old.npy"], [*FOLDER, "space"], [*FOLDER, "fresh"]], ids=lambda w: w[-1])
def test_the_last_rename_is_synced(words):
    assert traced(words, "-e", "trace=fsync,/rename") == 0
    calls = re.findall(r"^(fsync|rename)\w*\((.*)", Path("trace").read_text(), re.MULTILINE)
    assert [name for name, _ in calls[-3:]] == ["fsync", "rename", "fsync"]
    assert f"<{Path.cwd()}>" in calls[-1][1]


@pytest.mark.parametrize("cwd", [".", "space"])
def test_a_failure_at_any_rename_leaves_the_old_folder_as_it_was(cwd):
    before = {file.name: file.read_bytes() for file in Path("space").iterdir()}
    words = ["import", "--data", Path("new.npy").resolve(), "-o", Path("space").resolve()]
    for failures in range(1, 20):
        if traced(words, "-e", f"inject=/rename:error=EIO:when={failures}", cwd=cwd) == 0:
            break
        assert {file.name: file.read_bytes() for file in Path("space").iterdir()} == before
        assert not list(Path().glob(".*"))
    assert failures > 3
    assert np.load("space/codes.npy").tolist() == NEW


def test_a_run_that_is_killed_at_any_rename_leaves_a_whole_folder():
    before = {file.name: file.read_bytes() for file in Path("space").iterdir()}
    for kills in range(1, 20):
        if traced([*FOLDER, "space"], "-e", f"inject=/rename:signal=KILL:when={kills}") == 0:
            break
        assert {file.name: file.read_bytes() for file in Path("space").iterdir()} == before
    assert kills > 3
    assert np.load("space/codes.npy").tolist() == NEW
