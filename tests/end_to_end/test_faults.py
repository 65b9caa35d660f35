"""Nothing stored is lost, and nothing keeps running."""

import json
import os
import pty
import resource
import signal

from processes import is_alive, pids_in, started, wait_until

QUICK = ("--budget", "50ms", "--no-explain")
# Leaves a process behind that has escaped its session and its parent.
ESCAPE = "(setsid sleep 1000 & echo $! >> pids)"


def test_an_unwritable_output_is_refused_before_measuring(slowdiff):
    result = slowdiff("run", "-o", "missing/r.json", "--", "touch", "ran", exits=2)
    assert "missing/r.json" in result.stderr
    assert list(slowdiff.folder.iterdir()) == []


def test_a_full_disk_keeps_the_old_file_and_prints_the_result(slowdiff):
    old = slowdiff.write("r.json", "the old report")

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (512, 512))

    args = ("run", *QUICK, "--format", "json", "-o", "r.json", "--", "true")
    result = slowdiff(*args, exits=2, preexec_fn=limit_file_size)
    assert json.loads(result.stdout)["cases"][0]["status"] == "ok"
    assert old.read_text() == "the old report"
    assert list(slowdiff.folder.iterdir()) == [old]


def test_a_result_that_cannot_be_written_is_kept_elsewhere(slowdiff):
    (slowdiff.folder / "r.json").symlink_to("/dev/full")
    args = ("run", *QUICK, "-o", "r.json", "--", "true")
    result = slowdiff(*args, exits=2, env={"TMPDIR": str(slowdiff.folder)})
    assert "No space left" in result.stderr
    slowdiff("show", result.stderr.split("kept in ")[1].strip())


def test_children_left_behind_are_ended(slowdiff):
    slowdiff("run", *QUICK, "--", ESCAPE)
    pids = pids_in(slowdiff.folder / "pids")
    assert pids
    assert not any(map(is_alive, pids))


def test_a_server_started_by_before_lives_until_after(slowdiff):
    alive = "kill -0 $(cat pids)"
    scenario = {"name": "s", "before": ESCAPE, "command": alive, "after": alive}
    slowdiff("run", *QUICK, slowdiff.write("s.json", scenario))
    assert not any(map(is_alive, pids_in(slowdiff.folder / "pids")))


def hanging_suite(slowdiff):
    hang = {"name": "hang", "command": f"{ESCAPE}; echo $$ $PPID >> pids; sleep 1000"}
    slowdiff.write("good.json", {"name": "good", "command": "true"})
    slowdiff.write("hang.json", {**hang, "after": "touch cleaned"})
    return started(slowdiff, "run", *QUICK, "good.json", "hang.json", "-o", "r.json")


def hanging_pids(slowdiff):
    wait_until(lambda: len(pids_in(slowdiff.folder / "pids")) == 3)
    return pids_in(slowdiff.folder / "pids")


def test_ctrl_c_saves_what_was_measured(slowdiff):
    with hanging_suite(slowdiff) as process:
        pids = hanging_pids(slowdiff)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    report = json.loads((slowdiff.folder / "r.json").read_text())
    assert report["partial"]
    assert [case["id"] for case in report["cases"]] == ["good"]
    assert not any(map(is_alive, pids))
    assert (slowdiff.folder / "cleaned").exists()
    slowdiff("diff", "r.json", "r.json", exits=4)


def test_killing_slowdiff_ends_all_that_it_started(slowdiff):
    old = slowdiff.write("r.json", "the old report")
    with hanging_suite(slowdiff) as process:
        pids = hanging_pids(slowdiff)
        process.kill()
    wait_until(lambda: not any(map(is_alive, pids)))
    assert old.read_text() == "the old report"


def test_killing_a_worker_fails_only_its_case(slowdiff):
    with hanging_suite(slowdiff) as process:
        pids = hanging_pids(slowdiff)
        os.kill(pids[-1], signal.SIGKILL)
        assert process.wait(60) == 3
    good, hang = json.loads((slowdiff.folder / "r.json").read_text())["cases"]
    assert good["status"] == "ok"
    assert "SIGKILL" in hang["reason"]
    assert not any(map(is_alive, pids))


def test_a_command_shares_our_session_but_not_our_terminal(slowdiff):
    # Linux schedules by session, so one of its own would shield it from a busy machine.
    script = 'cut -d" " -f6,7 /proc/$$/stat > where'
    argv = [str(slowdiff.path), "run", "--budget=0.1s", "--no-explain", "--", "sh", "-c", script]
    pid, terminal = pty.fork()
    if pid == 0:
        os.chdir(slowdiff.folder)
        os.execv(argv[0], argv)
    assert os.waitpid(pid, 0)[1] == 0
    os.close(terminal)
    assert (slowdiff.folder / "where").read_text().split() == [str(pid), "0"]
