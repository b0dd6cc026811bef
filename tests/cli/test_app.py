"""The shell that every command runs in."""

import io
import os
import subprocess
import sys
import threading

import pytest

from wenlei.cli import bars, console
from wenlei.cli.app import COMMANDS, main
from wenlei.cli.reading import Reading


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "wenlei", *map(str, arguments)]
    lines = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stderr.splitlines()
    return {line.rpartition("|")[2].strip() for line in lines}


def test_help_imports_nothing_heavy():
    assert imported_by("--help").isdisjoint({"numpy", "pyarrow", "numba", "rich", "msgspec"})


def test_one_text_needs_no_pyarrow(model_path):
    assert imported_by("predict", model_path, "--input", "发票").isdisjoint({"pyarrow", "sklearn", "pandas"})


def test_a_file_needs_no_pandas(model_path, example_path):
    assert "pandas.core" not in imported_by("predict", model_path, example_path)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert f"wenlei {command}" in capsys.readouterr().out


def test_a_closed_pipe_is_quiet_and_the_locale_does_not_matter(model_path, tmp_path):
    (tmp_path / "a.txt").write_bytes("发票的抬头写错了\n".encode("gbk") * 50_000)
    command = [sys.executable, "-m", "wenlei", "predict", model_path, tmp_path / "a.txt"]
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=environment) as process:
        assert process.stdout.readline().decode().startswith("发票开具\t")
        process.stdout.close()
        assert b"Error" not in process.stderr.read()
    assert process.returncode == 0


def test_tables_line_up_in_chinese():
    rows = [("体育", "1,200"), ("IT", "7"), ("很长很长很长的名字", "")]
    assert console.table(rows, ["label", "texts"], max_width=9).splitlines() == [
        "label      texts",
        "体育       1,200",
        "IT             7",
        "很长很长…",
    ]


def test_json_stays_valid_when_control_codes_are_disarmed(capsys):
    console.out_json({"text": "\x1b[2J\x9b\u202e好"})
    assert capsys.readouterr().out == '{"text":"\\u001b[2J\\u009b\\u202e好"}\n'


def test_reading_shows_how_the_input_was_understood(example_path, capsys):
    Reading().corpus([str(example_path)])
    shown = capsys.readouterr()
    assert "the text is in 内容, and the label in 分类" in shown.err
    assert "发票开具     80" in shown.err
    assert not shown.out


def test_a_bar_appears_only_for_work_that_lasts(monkeypatch):
    drawn = threading.Event()

    class Terminal(io.StringIO):
        def isatty(self):
            return True

        def write(self, text):
            if "[red]slow" in text:
                drawn.set()
            return super().write(text)

    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(bars, "PATIENCE", 60)
    with bars.Bars().task("quick", 1) as advance:
        advance()
    assert not terminal.getvalue()
    monkeypatch.setattr(bars, "PATIENCE", 0)
    with bars.Bars().task("[red]slow", 1):
        assert drawn.wait(30)
