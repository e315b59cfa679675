#!/bin/bash
# pxrun at a terminal: --pty, Ctrl-C, and running in the background.
. "$(dirname "$0")/../tap.sh"
needs python3
in_cluster -N 2 --cpus 4
in_job -N2 -n4 --exclusive

# Runs the Python on standard input, with `t` for a terminal (see terminal.py).
at_terminal() {
    PYTHONPATH=$source_dir/tests/client python3 -B -c \
        'import sys, textwrap, terminal; t = terminal.Terminal(); exec(textwrap.dedent(sys.stdin.read()))'
}

claim "--pty gives a shell on the node, and returns its status"
body() {
    at_terminal <<'KEYS'
        before = t.settings()
        t.open_remote_shell()
        t.run("echo $(hostname) $(tty)", r"n2 /dev/pts/\d+")
        t.run("exit 7", "login> ")
        assert t.run("echo status $?", r"status (\d+)")[1] == "7"
        assert t.settings() == before
KEYS
}
check

claim "it has job control, and Ctrl-C goes to its foreground job"
body() {
    at_terminal <<'KEYS'
        t.open_remote_shell()
        t.run("sed s/ping/pong/\nping", r"\npong")
        t.type("\x1a")
        t.expect(r"Stopped[^>]*node> ")
        t.run("fg\nping", r"\npong")
        t.type("\x03")
        t.expect("node> ")
        assert t.run("echo $? on $(hostname)", r"\d+ on \w+")[0] == "130 on n2"
        t.run("exit", "login> ")
KEYS
}
check

claim "its window follows the real one"
body() {
    at_terminal <<'KEYS'
        t.open_remote_shell()
        assert t.run("stty size", r"\d+ \d+")[0] == "24 80"
        t.resize(50, 132)
        while t.run("stty size", r"\d+ \d+\r")[0] != "50 132\r":
            pass
        t.run("exit", "login> ")
KEYS
}
check

claim "the terminal is restored when the shell is killed, or pxrun is told to end"
body() {
    at_terminal <<'KEYS'
        import os, signal
        before = t.settings()
        # bash would restore the terminal itself after a command that died of a signal.
        for end in (lambda: t.type("kill -9 $$\n"),
                    lambda: os.killpg(os.tcgetpgrp(t.fd), signal.SIGTERM)):
            t.open_remote_shell("sh -c 'trap : TERM; PXRUN_KILL_WAIT=0 {}; true'")
            assert t.settings() != before
            end()
            t.expect("login> ")
            assert t.settings() == before
KEYS
}
check

claim "Ctrl-C reports on the tasks, and a second one ends them"
body() {
    at_terminal <<'KEYS'
        t.run("pxrun -N1 -n1 sh -c 'echo $((6 * 7)); exec sleep 100'", "42")
        t.type("\x03")
        t.expect("running")
        t.type("\x03")
        t.expect(r"step \d+ \(sh\) was interrupted")
        t.expect("login> ")
        assert int(t.run("echo status $?", r"status (\d+)")[1]) > 128
KEYS
}
check

claim "Ctrl-Z stops the tasks too, and bg or fg continues them"
body() {
    at_terminal <<'KEYS'
        # With exec, as a shell whose child is stopped within vfork shows as D and not as T.
        t.run("pxrun -N1 -n1 sh -c 'echo $$ >pid; echo $((6 * 7)); exec sed -u s/ping/pong/'", r"42\r")
        for by_way_of_bg in True, False:
            t.type("\x1a")
            t.expect("Stopped")
            t.run("until [ $(ps -o state= $(<pid)) = T ]; do :; done; echo $((7 * 7))", r"49\r")
            if by_way_of_bg:
                t.run("bg; until [ $(ps -o state= $(<pid)) = S ]; do :; done; echo $((8 * 8))", r"64\r")
            t.run("fg", r"s/ping/pong/'\r")
            t.run("ping", r"\npong")
        t.type("\x04")
        t.expect("login> ")
KEYS
}
check

claim "in the background pxrun does not stop on the terminal, and reads it once in front"
body() {
    at_terminal <<'KEYS'
        t.run("pxrun -N1 -n1 sh -c 'echo $((6 * 7)); sleep 0.5; echo $((7 * 7)); sed -u s/ping/pong/' &", r"42\r")
        t.run("# typed while it runs", r"49\r")
        assert t.run("jobs", "Running|Stopped")[0] == "Running"
        t.run("fg", r"s/ping/pong/'\r")
        t.run("ping", r"\npong")
        t.type("\x04")
        t.expect("login> ")
KEYS
}
check

finish
