/* What --ranks and --backtrace print for steps too large to run here, and the tools' frames. */
#include "common/memory.h"
#include "launcher/inspect/ranks.h"
#include "pmix_server/step/plugins/inspect/frames.h"
#include "tests/tap.h"

#include <stdlib.h>
#include <string.h>

enum { NODES = 1000, RANKS_A_NODE = 100 };

/* Busy ranks of about 2 GiB, with the changes that `make_odd` makes. */
static struct reports large_step(void (*make_odd)(struct rank_report *report))
{
    struct reports reports = {0};
    for (uint32_t node = NODES; node-- > 0;) {
        struct rank_report ranks[RANKS_A_NODE];
        for (uint32_t i = 0; i < RANKS_A_NODE; i++) {
            ranks[i] = (struct rank_report){.rank = node * RANKS_A_NODE + i,
                                            .pid = 100 + i,
                                            .state = i % 7 ? RANK_RUNNING : RANK_SLEEPING,
                                            .cpu_percent = 90 + i % 11,
                                            .rss_kib = (2000 + i) << 10,
                                            .cpu_milliseconds = 600000 + i,
                                            .silent_seconds = 2,
                                            .phase = PHASE_RUNNING,
                                            .text = "sim"};
            make_odd(&ranks[i]);
        }
        char *name = xasprintf("n%u", node + 1);
        reports_add(&reports, &(struct node_inspection){name, 5, RANKS_A_NODE, .ranks = ranks});
        free(name);
    }
    return reports;
}

static void make_three_odd(struct rank_report *report)
{
    if (report->rank == 4711) {
        report->state = RANK_IN_DISK_WAIT;
        report->cpu_percent = 0;
        report->silent_seconds = 300;
    } else if (report->rank == 0 || report->rank == 99999) {
        report->rss_kib = 30 << 20;
    }
}

static void make_many_odd(struct rank_report *report)
{
    static const char *const names[] = {"a", "b", "c", "d", "e", "f", "g", "h", "i", "j"};
    if (report->rank % 2 == 0) {
        report->text = names[report->rank / 2 % 10];
        report->phase = report->rank / 20 % MPI_PHASE_COUNT;
    }
}

static void make_one_work(struct rank_report *report)
{
    report->phase = PHASE_BEFORE_INIT;
    report->state = RANK_SLEEPING;
    report->cpu_percent = 0;
    report->cpu_milliseconds = report->rank == 7 ? 20000 : 2000;
}

static struct strings table_of(void (*make_odd)(struct rank_report *report))
{
    struct reports reports = large_step(make_odd);
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    ranks_print_table(out, &reports);
    fclose(out);
    struct strings lines = {0};
    strings_split(&lines, text, "\n");
    free(text);
    reports_free(&reports);
    return lines;
}

static void test_tables(void)
{
    static const char *const expected[] = {
        "RANKS              COUNT  NODES      PID  STATE           CPU  CPU-TIME       MEMORY  "
        "SILENT  MPI          PROGRAM",
        "4711                   1  n48        111  disk-wait        0%       10m        2011M      "
        "5m  initialized  sim",
        "0,99999                2  n[1,1000]  100  running         90%       10m        30.0G      "
        "2s  initialized  sim",
        "1-4710,4712-99998  99997  n[1-1000]  101  running    90%-100%       10m  2000M-2099M      "
        "2s  initialized  sim",
    };
    struct strings lines = table_of(make_three_odd);
    tap_same_number((int64_t)lines.count, LENGTH_OF(expected), "100,000 ranks are three rows");
    for (size_t i = 0; i < MIN(lines.count, LENGTH_OF(expected)); i++)
        tap_same_text(lines.items[i], expected[i], "line %zu, the odd ones first", i + 1);
    strings_free(&lines);

    lines = table_of(make_one_work);
    tap_ok(lines.count == 3 && starts_with(lines.items[1], "7 ") && strstr(lines.items[1], " 20s "),
           "a rank that has done ten times the work has a row, though it rests now");
    tap_ok(!strstr(lines.items[0], "MPI"), "a program without MPI has no such column");
    strings_free(&lines);

    lines = table_of(make_many_odd);
    size_t widest = 0;
    for (size_t i = 0; i < lines.count; i++)
        widest = MAX(widest, strlen(lines.items[i]));
    tap_ok(lines.count <= 23 && widest <= 120, "51 kinds of scattered ranks are one screen");
    tap_ok(strstr(lines.items[lines.count - 2], " 50000 "), "which shows the usual kind");
    tap_same_text(lines.items[lines.count - 1],
                  "and 31000 more ranks of 31 kinds; --ranks=5,json lists them all",
                  "and counts the rest");
    strings_free(&lines);
}

static void test_frames(void)
{
    static const struct {
        const char *what, *text, *frames;
    } cases[] = {
        {"gdb's",
         "#0  0x00007f01 in pause () from /lib/libc.so.6\n"
         "#1  grid<2, (kind)1>::swap (this=...) at src/grid.hpp:40\n"
         "#2  0x00005601 in ?? ()\n"
         "#3  <signal handler called>\n"
         "#4  0x00005602 in main (argc=..., argv=...) at /a b/main.c:7\n",
         "pause in libc.so.6\ngrid<2, (kind)1>::swap at grid.hpp:40\n??\n<signal handler called>\n"
         "main at main.c:7\n"},
        {"eu-stack's",
         "TID 7:\n#0  0x00007f01     solve - /u/sim\n    /u/cg.c:120:5\n"
         "#1  0x00007f02 - /lib/libc.so.6\n#2  0x00005602 main - /u/sim\n    main.c:7\n",
         "solve at cg.c\n?? in libc.so.6\nmain at main.c:7\n"},
        {"nothing inside MPI",
         "#0  0x01 in opal_progress () from libopal.so\n#1  0x02 in PMPI_Barrier () from "
         "libmpi.so\n"
         "#2  0x03 in pmpi_barrier_ () from libmpi_f.so\n#3  0x04 in mpi_setup_ () at a.f90:3\n",
         "pmpi_barrier_ in libmpi_f.so\nmpi_setup_ at a.f90:3\n"},
    };
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        char *frames = frames_from_text(cases[i].text);
        tap_same_text(frames, cases[i].frames, "frames: %s", cases[i].what);
        free(frames);
    }
    tap_ok(!frames_from_text("ptrace: Operation not permitted.\n"), "an error has no frames");
}

static void test_threads(void)
{
    static const char native[] =
        "PID 7 - process\nTID 7:\n#0  0x01 futex_wait - /lib/libc.so.6\n#1  0x02 - "
        "/bin/python3.11\n"
        "#2  0x03 Py_RunMain - /bin/python3.11\n"
        "Thread 2 (Thread 0x7f01 (LWP 8) \"python\"):\n#0  0x04 in malloc () from libc.so.6\n"
        "TID 9:\n#0  0x05 epoll_wait - /lib/libc.so.6\n";
    static const char python[] =
        "Process 7: python train.py\nPython v3.11.2 (/bin/python3.11)\n\n"
        "Thread 0x7F00 (idle): \"MainThread\"\n    wait (queue.py:9)\n    <module> (train.py:4)\n"
        "Thread 8 (active+gil): \"loader\"\n    decode (data.py:31)\n    run (threading.py:5)\n";
    static const struct thread_stack expected[] = {
        {7, "futex_wait in libc.so.6\nwait at queue.py:9\n<module> at train.py:4\n"},
        {8, "decode at data.py\nrun at threading.py:5\n"},
        {9, "epoll_wait in libc.so.6\n"},
    };
    struct thread_stacks stacks = {0};
    thread_stacks_add_native(&stacks, native);
    thread_stacks_add_python(&stacks, 7, python);
    tap_same_number((int64_t)stacks.count, LENGTH_OF(expected), "each thread has a stack");
    for (size_t i = 0; i < MIN(stacks.count, LENGTH_OF(expected)); i++)
        tap_same_text(stacks.items[i].thread == expected[i].thread ? stacks.items[i].frames : NULL,
                      expected[i].frames, "thread %d, with Python's frames for the interpreter's",
                      expected[i].thread);
    thread_stacks_free(&stacks);
}

int main(void)
{
    test_tables();
    test_frames();
    test_threads();
    return tap_done();
}
