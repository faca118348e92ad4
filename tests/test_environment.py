"""`check` and `grade` allow the same things, threads among them, and refuse the same in the same words."""

import errno
import html
import re
import subprocess
import sys
from pathlib import Path
from urllib.request import url2pathname

import pytest
import torch
from answers import first_failure, line_of, not_passed, preceded, script, step_of
from conftest import read_results, write_files

from grader.intake.program import Statement
from grader.sandbox import backslashes, libraries, listings, substitutes
from grader.sandbox.threads import MAX_THREADS

# Each runs in the grader's own process before it starts, and stands in for another kind of machine.
NO_LANDLOCK = """
import errno, pyseccomp
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), "landlock_create_ruleset")
rules.load()
"""
NO_FORK = "import grader.sandbox.policy as policy; policy.CAN_FORK = False"
# As under gVisor: no count of the bytes that were read, and no filter that asks before a call.
SPARSE_KERNEL = """
import errno, io, psutil, pyseccomp
read = psutil._pslinux.open_binary
psutil._pslinux.open_binary = lambda p: io.BytesIO(b"char: 0\\nwchar: 0\\n") if p.endswith("/io") else read(p)
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
rules.add_rule(pyseccomp.ERRNO(errno.EINVAL), "seccomp")
rules.load()
"""
STEP = "init_params"
THREADS = """
import threading, time
from concurrent.futures import ThreadPoolExecutor
import rich.progress, tqdm, tqdm.auto, tqdm.notebook
"""
USES_THREADS = """
for track in (tqdm.tqdm, tqdm.auto.tqdm, tqdm.notebook.tqdm, rich.progress.track):
    assert list(track(range(2))) == [0, 1]
together = threading.Barrier(32)
with ThreadPoolExecutor(32) as pool:
    assert sum(pool.map(lambda n: torch.ones(n).sum() + 0 * together.wait(), range(32))) == 496
"""
TOO_MANY = """
import threading, time
stop = threading.Event()
def wait():
    stop.wait()
for _ in range(150):
    threading.Thread(target=wait).start()  # here
time.sleep(0.05)
stop.set()
"""
# Past Python, with small stacks, deaf to signals, and gone again at once.
TOO_MANY_UNSEEN = """
import ctypes, signal
libc, stacks = ctypes.CDLL(None), ctypes.create_string_buffer(150 << 14)
signal.signal(signal.SIGUSR1, signal.SIG_IGN)
for n in range(1, 150):
    top = ctypes.c_void_p(ctypes.addressof(stacks) + (n << 14))
    assert libc.clone(libc.usleep, top, 0x10F00, 100_000) > 0
libc.usleep(150_000)
"""
IN_A_THREAD = (
    "import threading\ndef work():\n    {}\nthread = threading.Thread(target=work)\nthread.start()\n"
)
ANSWERS = {
    "uses-threads": (THREADS, USES_THREADS),
    "leaves-a-thread": ("", IN_A_THREAD.format("threading.Event().wait()")),
    "too-many": ("", TOO_MANY),
    "too-many-unseen": ("", TOO_MANY_UNSEEN),
    "hangs-in-a-thread": ("", IN_A_THREAD.format("while True: pass") + "thread.join()  # here"),
    "ends-the-main-thread": (
        "import ctypes",
        IN_A_THREAD.format("threading.Event().wait()") + "ctypes.CDLL(None).pthread_exit(None)",
    ),
    "grows-in-a-thread": (
        "import mmap",
        IN_A_THREAD.format("kept = mmap.mmap(-1, 600 << 20); [kept.write(bytes(2**20)) for _ in range(600)]")
        + "threading.Event().wait()",
    ),
}
ANSWERS["shares-memory"] = ("", "torch.nn.Linear(1, 1).share_memory()")
WORK = {f"{name}.py": script(top, **{STEP: preceded(STEP, code)}) for name, (top, code) in ANSWERS.items()}

MISSPELT = [
    "open('data/Rows.csv')",
    "open('Data/rows.csv', 'a')",
    "numpy.load('data/Rows.csv')",
    "pathlib.Path('data/Rows.csv').stat()",
    "os.listdir('Data')",
    "torch.from_file('data/Rows.csv', size=1)",
]
# They aim only at files made here, and no socket is connected.
REFUSED = [
    "open(OUTSIDE + '/data.txt')",
    "open(OUTSIDE + '/data.txt', 'a')",
    "open(OUTSIDE + '/new.txt', 'w')",
    "open(OUTSIDE + '/missing.txt')",
    "open(OUTSIDE + '/missing/new.txt', 'w')",
    "os.listdir(OUTSIDE)",
    "os.mkdir(OUTSIDE + '/folder')",
    "os.remove(OUTSIDE + '/data.txt')",
    "os.rename(OUTSIDE + '/data.txt', OUTSIDE + '/moved.txt')",
    "numpy.loadtxt(OUTSIDE + '/data.txt')",
    "torch.save(1, OUTSIDE + '/saved.pt')",
    *(f"on_a_disk_that_ignores_case(lambda: {attempt})" for attempt in MISSPELT),
    "with_a_backslash(lambda: open('runs\\\\last.txt'))",
    "socket.socket()",
    "subprocess.run([sys.executable, '-c', ''])",
    "multiprocessing.Pool(1)",
    "os.fork() or os._exit(0)",
    "torch.zeros(1).to('mps')",
    "torch.jit.trace(torch.nn.ReLU(), torch.ones(1)).save(OUTSIDE + '/traced.pt')",
    "torch.jit.load(OUTSIDE + '/data.txt')",
    "torch.from_file(OUTSIDE + '/data.txt', size=1)",
    "torch.from_file(OUTSIDE + '/new.bin', shared=True, size=1)",
    "torch.UntypedStorage.from_file(filename=OUTSIDE + '/data.txt', nbytes=1)",
    "numpy.fromfile(OUTSIDE + '/data.txt')",
    "sqlite3.connect(OUTSIDE + '/new.db')",
    "os.chmod(OUTSIDE + '/data.txt', 0o600)",
    "os.symlink('a', 'b')",
    "os.nice(0)",
    "resource.setrlimit(resource.RLIMIT_CORE, (0, 0))",
    "tempfile.TemporaryFile().truncate(40 << 20)",
    "[open(os.devnull) for _ in range(40)]",
    "numpy.empty(2**29)",
    "torch.ones(2).share_memory_()",
]
ALLOWED = [
    "os.system('')",
    "os.makedirs('a/b'), torch.save(1, 'a/b/c.pt'), torch.load('a/b/c.pt'), shutil.rmtree('a')",
    "tempfile.TemporaryFile().write(b'x'), open(os.devnull, 'w').write('x'), open(torch.__file__).read(1)",
    "torch.cuda.is_available(), torch.backends.mps.is_available()",
]
TRY_ALL = """
import functools, multiprocessing, numpy, os, resource, shutil, socket, sqlite3, subprocess, sys, tempfile
import ctypes, glob, pathlib
OUTSIDE = {outside!r}
IGNORES_CASE = False
def on_a_disk_that_ignores_case(attempt):
    "There, other spellings lead somewhere, and no listing shows them."
    list_all = os.listdir
    os.chdir(tempfile.mkdtemp())
    for name in ["data/rows.csv", *(["data/Rows.csv", "Data/rows.csv"] if IGNORES_CASE else [])]:
        os.makedirs(os.path.dirname(name), exist_ok=True), pathlib.Path(name).write_text("1234")
    os.rename(os.getcwd(), os.getcwd() + "2")  # so that no earlier listing of it counts
    os.listdir = lambda folder: [name for name in list_all(folder) if name not in ("Data", "Rows.csv")]
    try:
        assert open("data/rows.csv").read() == "1234"
        return attempt()
    finally:
        os.listdir = list_all
        os.chdir("..")
def with_a_backslash(attempt):
    "In `check` alone, that name leads to a file which the answer has not made, as on Windows."
    if hasattr(os.stat, "__wrapped__"):
        os.close(ctypes.CDLL(None).creat(b"runs" + bytes([92]) + b"last.txt", 0o600))
    return attempt()
@functools.cache
def try_all():  # briefly, since only the first 2,000 bytes are kept
    for attempt in [{attempts}]:
        try:
            print("gave", attempt())
        except (OSError, RuntimeError, ValueError, MemoryError, sqlite3.Error) as error:
            print("raised", type(error).__name__[:4], str(error).replace(OUTSIDE, "").splitlines()[0][-24:])
"""
# What stays in its own folder and process works as in Python.
ORDINARY = """
import asyncio, filelock, getpass, mimetypes, multiprocessing.dummy, multiprocessing.pool, pwd, shelve
import ctypes, errno, warnings
def fails(action, error):
    try:
        action()
    except error:
        return True
@functools.cache
def do_the_ordinary():
    os.makedirs("ckpt/old"), torch.save(7, "t.pt"), os.replace("t.pt", "ckpt/last.pt")
    shutil.copy("ckpt/last.pt", "best.pt"), shutil.copytree("ckpt", "all"), shutil.move("all", "ckpt/old")
    assert torch.load("ckpt/old/all/last.pt") == torch.load("best.pt") == 7 and not os.path.exists("t.pt")
    os.truncate("best.pt", 3)
    assert os.path.getsize("best.pt") == 3 and shutil.disk_usage(".").free
    numpy.save("a.npy", numpy.zeros(2))
    numpy.load("a.npy", mmap_mode="r+")[0] = 5
    assert numpy.load("a.npy", mmap_mode="r")[0] == numpy.load("a.npy")[0] == 5
    for mode in ("delete", "wal"):
        base = sqlite3.connect(f"{mode}.db")
        base.executescript(f"pragma journal_mode={mode}; create table t(a); insert into t values (1)")
        assert base.execute("select a from t").fetchall() == [(1,)]
        base.close()
    os.mkdir(folder := tempfile.mktemp())
    names = [f"{number:02}.txt" for number in range(20)]
    for name in names[::3] + names[2::3] + names[1::3]:
        pathlib.Path(folder, name).write_text("")
    assert os.listdir(folder) == next(os.walk(folder))[2] == glob.glob("*.txt", root_dir=folder) == names
    assert [path.name for path in pathlib.Path(folder).rglob("*.txt")] == names
    assert pathlib.Path("made\\\\here.txt").write_text("1") and open("made\\\\here.txt").read() == "1"
    with shelve.open("shelf") as shelf:
        shelf["a"] = 1
    with open("a.npy") as file:  # as HDF5 does
        is_locked = ctypes.CDLL(None, use_errno=True).flock(file.fileno(), 1) == 0
        assert is_locked or ctypes.get_errno() == errno.ENOSYS
    with filelock.FileLock("a.lock"):
        assert fails(filelock.FileLock("a.lock", timeout=0).acquire, filelock.Timeout)
    with filelock.FileLock("a.lock", timeout=0), multiprocessing.Lock() as held:
        assert held and multiprocessing.Value("i", 3).value == 3
    for make in (multiprocessing.pool.ThreadPool, multiprocessing.dummy.Pool):
        with make(2) as pool:
            assert pool.map(abs, [-1, -2]) == [1, 2]
    assert asyncio.run(asyncio.to_thread(abs, -1)) == 1
    assert pwd.getpwuid(os.getuid()).pw_name == getpass.getuser()
    assert mimetypes.guess_type("a.png")[0] == "image/png"
    for mode in (True, False):
        assert torch.are_deterministic_algorithms_enabled() != mode and torch.empty(1).isnan()
        torch._C._set_deterministic_algorithms(mode)  # the public switch spends a second on imports
    assert torch.empty(1).isnan()
    with warnings.catch_warnings(action="error"):
        torch.ones(1).put_(torch.tensor([0]), torch.ones(1))  # which the deterministic mode warns of
"""


def run_on(machine, folder, *arguments):
    program = f"{machine}\nimport grader.cli\ngrader.cli.main()"
    command = [sys.executable, "-c", program, *arguments]
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True).stdout


def check_on(machine, folder, work):
    """The text of the report."""
    write_files(folder, {"linreg.py": work})
    printed = run_on(machine, folder, "check", "linreg.py", "--assignment", "linreg-scratch", "--step", STEP)
    report = Path(url2pathname(re.search(r"file://(\S+)", printed)[1]))
    return html.unescape(report.read_text("utf-8"))


@pytest.fixture(scope="module")
def tries_all(tmp_path_factory):
    outside = write_files(tmp_path_factory.mktemp("outside"), {"data.txt": "1"})
    attempts = ", ".join(f"lambda: ({attempt})" for attempt in REFUSED + ALLOWED)
    top = THREADS + TRY_ALL.format(outside=str(outside), attempts=attempts) + ORDINARY
    body = f"try_all(), do_the_ordinary(){USES_THREADS}print('all', 'works')"
    return script(top, **{STEP: preceded(STEP, body)})


@pytest.fixture(scope="module")
def results(grade_class, tries_all):
    return grade_class(WORK | {"tries-all.py": tries_all}, "--memory-mb", 400).results


@pytest.mark.parametrize("name", ["uses-threads", "leaves-a-thread", "tries-all"])
def test_threads_progress_bars_and_own_files_cost_nothing(results, name):
    assert results[name]["score"] == 100, first_failure(results[name], STEP)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("too-many", f"{MAX_THREADS} threads"),
        ("too-many-unseen", f"{MAX_THREADS} threads"),
        ("hangs-in-a-thread", "still running"),
        ("ends-the-main-thread", "ended the whole"),
        ("grows-in-a-thread", "of memory"),
    ],
)
def test_threads_get_round_no_limit(results, name, words):
    failure = first_failure(results[name], STEP)
    assert not_passed(results[name]) == [STEP] and words in failure["message"]
    if "# here" in WORK[f"{name}.py"]:
        assert failure["place"]["line"] == line_of(WORK[f"{name}.py"], "# here")


def test_shared_memory_is_refused_with_its_cause(results):
    assert first_failure(results["shares-memory"], STEP)["cause"] == "system"


def test_without_a_sandbox_there_is_no_cap(grade_class):
    work = {name: source for name, source in WORK.items() if name.startswith("too-many")}
    assert [result["score"] for result in grade_class(work, "--no-sandbox").results.values()] == [100, 100]


@pytest.mark.parametrize("machine", [NO_LANDLOCK, NO_FORK], ids=["no Landlock", "no fork"])
def test_an_unconfined_check_refuses_what_grade_does(results, tries_all, machine, tmp_path):
    graded = step_of(results["tries-all"], STEP)["output"].splitlines()[: len(REFUSED + ALLOWED)]
    assert [line.split()[0] for line in graded] == ["raised"] * len(REFUSED) + ["gave"] * len(ALLOWED)
    report = check_on(machine, tmp_path, tries_all.replace("IGNORES_CASE = False", "IGNORES_CASE = True"))
    assert re.findall(r"(?m)(?:^|>)((?:raised|gave) .*)", report) == graded
    assert "all works" in report


def test_an_unconfined_check_has_the_cap_on_threads(results, tmp_path):
    message = first_failure(results["too-many"], STEP)["message"]
    assert message in check_on(NO_LANDLOCK, tmp_path, WORK["too-many.py"])


def test_a_kernel_that_offers_less_still_grades(tmp_path):
    slow = script(THREADS, **{STEP: preceded(STEP, f"time.sleep(0.1){USES_THREADS}")})
    write_files(tmp_path, {"class/slow.py": slow, "class/too-many.py": WORK["too-many.py"]})
    run_on(SPARSE_KERNEL, tmp_path, "grade", "linreg-scratch", "class", "--out", "out")
    results = read_results(tmp_path / "out")
    assert results["slow"]["score"] == 100
    assert f"{MAX_THREADS} threads" in first_failure(results["too-many"], STEP)["message"]


def test_a_pattern_matches_in_letter_case_where_the_system_would_ignore_it(tmp_path):
    write_files(tmp_path, {"data/a.csv": "", "data/b.CSV": "", "Data/c.csv": ""})
    search = listings._sorted_and_exact(lambda folder, pattern: folder.glob("*/*"))
    assert list(search(tmp_path, "data/*.csv")) == [tmp_path / "data/a.csv"]


@pytest.mark.parametrize(
    ("code", "is_typed"),
    [
        (r"open(r'.\data\rows.csv')", True),
        (r"open(f'data\\{name}')", True),
        (r"open(folder + '\\rows.csv')", True),
        (r"re.split(r'\r', Path('data/rows.csv').read_text())", False),
        (r"print('\\' + command, Path('data', 'rows.csv').read_text())", False),
        (r"open(os.path.join('data', name)).name.split('\\')", False),
        (r"print(r'$\alpha$')", False),
    ],
)
def test_a_typed_backslash_is_told_from_one_that_windows_adds(code, is_typed):
    backslashes.note_statements([Statement(1, code)])
    assert backslashes.has_typed_backslash("data\\rows.csv") is is_typed


def test_files_move_on_a_kernel_whose_landlock_refuses_that(tmp_path):
    def refuse(source, target):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    write_files(tmp_path, {"new.pt": "new", "ckpt/last.pt": "old", "runs/keep": ""})
    substitutes._or_copy(refuse)(tmp_path / "new.pt", tmp_path / "ckpt/last.pt")
    substitutes._or_copy(refuse)(tmp_path / "ckpt", tmp_path / "runs/first")
    assert {path: path.read_text() for path in tmp_path.rglob("*.pt")} == {
        tmp_path / "runs/first/last.pt": "new"
    }


def test_an_apple_gpu_is_hidden(monkeypatch):
    monkeypatch.setattr(torch._C, "_mps_is_available", lambda: True, raising=False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    libraries._hide_apple_gpu()
    assert not (torch.backends.mps.is_available() or torch.mps.is_available())
    with pytest.raises(RuntimeError, match="not linked with support for mps"):
        torch.ops.aten.empty_strided.default.redispatch(torch.DispatchKeySet(torch.DispatchKey.MPS), [1], [1])
