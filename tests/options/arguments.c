/* The command line. */
#include "common/memory.h"
#include "tests/options/outcome.h"
#include "tests/tap.h"

static const struct outcome spellings[] = {
    {"pxrun -n4 a", "--ntasks(4) [a]"},
    {"pxrun -n 4 a", "--ntasks(4) [a]"},
    {"pxrun --ntasks 4 a", "--ntasks(4) [a]"},
    {"pxrun --tasks-per-node=2 a", "--ntasks-per-node(2) [a]"},
    {"pxrun --cpu_bind=q --mem_bind local a", "--cpu-bind(q) --mem-bind(local) [a]"},
    {"pxrun --lab --cpus-per-t=2 a", "label --cpus-per-task(2) [a]"},
    {"pxrun --exp=NONE --kill a", "bad_exit=ends export=NONE [a]"},
    {"pxrun --dry --expl a", "action=preview format=table explain [a]"},
    {"pxrun -luOn2 a", "label unbuffered --overcommit() --ntasks(2) [a]"},
    {"pxrun -lK0 a", "label bad_exit=ignored [a]"},
    {"pxrun -K 1", "bad_exit=ends [1]"},
    {"pxrun -o -l a", "output=-l [a]"},
    {"pxrun a -n4 --help", "[a -n4 --help]"},
    {"pxrun -l -- -a b", "label [-a b]"},
};

static const struct outcome mistakes[] = {
    {"pxrun", "status 2: no program to run"},
    {"pxrun -n", "status 2: --ntasks needs a value: --ntasks=N"},
    {"pxrun --label=1 a", "status 2: --label takes no value"},
    {"pxrun -lY a", "status 2: unknown option -Y in '-lY'"},
    {"pxrun -np 4 a", "status 2: -np is an option of mpirun; write -n"},
    {"pxrun --ver", "status 2: --ver is ambiguous: it may be --verbose, --version"},
    {"pxrun --ntask-per-node=2 a",
     "status 2: unknown option --ntask-per-node; did you mean --ntasks-per-node?"},
    {"pxrun --lable a", "status 2: unknown option --lable; did you mean --label?"},
    {"pxrun --dryrun a", "status 2: unknown option --dryrun; did you mean --dry-run?"},
    {"pxrun --banana a", "status 2: unknown option --banana; see"},
    {"pxrun --=x a", "status 2: unknown option --; see"},
    {"pxrun --min-gpus=0 a", "status 2: min-gpus is no option"},
    {"pxrun -nfour a", "status 2: --ntasks=four"},
    {"pxrun -W1s a", "status 2: --wait=1s: expected a whole number"},
    {"pxrun --node-timeout=0 a", "status 2: --node-timeout=0: expected a whole number from 1"},
    {"pxrun --output= a", "status 2: --output=: expected a value"},
    {"pxrun --open-mode=new a", "status 2: --open-mode=new: expected append or truncate"},
    {"pxrun --port-range=9-8 a", "status 2: --port-range=9-8: expected a range"},
    {"pxrun --port-range=1-65536 a", "status 2: --port-range=1-65536: expected a range"},
    {"pxrun --ignore-signals=KILL a", "status 2: --ignore-signals=KILL: expected some of"},
    {"pxrun --mpi=mpich a", "status 2: --mpi=mpich: expected pmix"},
    {"pxrun --bootstrap=rsh a", "status 2: --bootstrap=rsh: expected srun"},
    {"pxrun --exclusive=all a", "status 2: --exclusive=all: expected"},
    {"pxrun -Kyes a", "status 2: --kill-on-bad-exit=yes: expected 0 or 1"},
    {"pxrun -w n1*0 a", "status 2: --nodelist=n1*0: in 'n1*0', expected HOST*COUNT"},
    {"pxrun -w n1*4000000000 a", "status 2: --nodelist=n1*4000000000: in"},
    {"pxrun -w n1,slots=2 a", "status 2: --nodelist=n1,slots=2: 'slots=2' is no host"},
    {"pxrun --gres=gpus:1 a", "status 2: --gres=gpus:1: the resource is called gpu"},
    {"pxrun -F no-such-file a", "status 1: --nodefile=no-such-file: cannot open"},
};

static const struct outcome values[] = {
    {"pxrun -i 0 -o o -e e --open-mode=append a", "input=0 output=o error=e append [a]"},
    {"pxrun --pty -E -J j --propagate a", "pty job_name=j propagate=ALL preserve_env [a]"},
    {"pxrun --prolog=p --epilog=e --task-prolog=tp --task-epilog=te a",
     "prolog=p epilog=e task_prolog=tp task_epilog=te [a]"},
    {"pxrun --prolog=p --prolog=none a", "[a]"},
    {"pxrun --prolog=p --prolog= a", "[a]"},
    {"pxrun --accel-bind=gv a", "--accel-bind(verbose,closest) [a]"},
    {"pxrun --mpi=none a", "mpi=none [a]"},
    {"pxrun --mpi=none --mpi=pmix_v4 a", "[a]"},
    {"pxrun -X --quit-on-interrupt -W3 --kill-wait=0 a",
     "interrupt_quits interrupt_passes kill_wait=0 wait=3 [a]"},
    {"pxrun --ignore-signals=SIGHUP,2,quit a", "ignored_signals=7 [a]"},
    {"pxrun -I a", "immediate [a]"},
    {"pxrun -I60 a", "immediate immediate_wait=60 [a]"},
    {"pxrun -I0 a", "[a]"},
    {"pxrun -Q -vv a", "verbose=2 [a]"},
    {"pxrun --exclusive a", "--exclusive() [a]"},
    {"pxrun --exclusive=user a", "[a]"},
    {"pxrun --exclude= a", "[a]"},
    {"pxrun --torch a", "torch --torch() --torch(local-rank) [a]"},
    {"pxrun --bootstrap=ssh -w b*2,n[1,3] a",
     "bootstrap=ssh hosts=b,b,n[1,3] --nodelist(b,b,n[1,3]) [a]"},
    {"pxrun --linger=0 --treewidth=2 --port-range=7000-7100 --start-timeout=9 --node-timeout=8 a",
     "linger=0 tree_width=2 first_port=7000 last_port=7100 start_timeout=9 node_timeout=8 [a]"},
};

static const struct outcome times[] = {
    {"pxrun -t2 a", "time_limit=120 [a]"},
    {"pxrun -t2:03 a", "time_limit=123 [a]"},
    {"pxrun -t1:02:03 a", "time_limit=3723 [a]"},
    {"pxrun -t1-1 a", "time_limit=90000 [a]"},
    {"pxrun -t1-1:2 a", "time_limit=90120 [a]"},
    {"pxrun -t1-1:2:3 a", "time_limit=90123 [a]"},
    {"pxrun -t UNLIMITED a", "[a]"},
    {"pxrun -t1:2:3:4 a", "status 2: --time=1:2:3:4: expected"},
    {"pxrun -t1: a", "status 2: --time=1:: expected"},
    {"pxrun -t99999999-0 a", "status 2: --time=99999999-0: expected"},
};

static const struct outcome actions[] = {
    {"pxrun --dry-run=map", "action=preview format=map"},
    {"pxrun --test-only a", "action=preview format=table [a]"},
    {"pxrun --topology=t a", "action=preview format=table topology_file=t [a]"},
    {"pxrun --save-allocation=f", "action=preview save_allocation_file=f"},
    {"pxrun --steps=json", "action=steps format=json"},
    {"pxrun --cancel 1000002", "action=cancel step_to_cancel=1000002"},
    {"pxrun --stop", "action=stop"},
    {"pxrun --banana -nfour --help", "action=print"},
    {"pxrun --steps=map", "status 2: --steps=map: expected table or json"},
    {"pxrun --stop --steps", "status 2: --stop and --steps each need a command of their own"},
    {"pxrun --cancel=1 --cancel=2", "status 2: --cancel and --cancel each need"},
    {"pxrun --steps json", "status 2: --steps runs no program, but 'json' follows"},
    {"pxrun --topology=t --allocation=f", "status 2: --topology and --allocation both"},
};

static const struct outcome parts[] = {
    {"pxrun -n1 a x : -n4 -c2 b", "--ntasks(1) [a x] : --ntasks(4) --cpus-per-task(2) [b]"},
    {"pxrun a : --export=X b : -D d c", "[a] : export=X [b] : export=X directory=d [c]"},
    {"pxrun --overlap a : -l b", "label --overlap() [a] : --overlap() [b]"},
    {"pxrun -w n1 a : -w n2 b", "hosts=n1,n2 --nodelist(n1) [a] : --nodelist(n2) [b]"},
    {"pxrun -o f a : -o f b", "output=f [a] : [b]"},
    {"pxrun -o f a : -o g b", "status 2: --output=g: it covers the whole step"},
    {"pxrun a x:y", "[a x:y]"},
    {"pxrun a :", "status 2: each side of a ':' needs a program"},
    {"pxrun --multi-prog f : b", "status 2: --multi-prog and ':' both"},
};

static const struct outcome left_to_slurm[] = {
    {"pxrun --mail-type=END -H a", "[a]"},
    {"pxrun -p debug a", "wants_new_job [a]"},
    {"pxrun --cpu-freq=high a : b", "notes=1 [a] : [b]"},
    {"SLURM_JOB_ID=7 pxrun --jobid=7 a", "[a]"},
    {"SLURM_JOB_ID=7 pxrun --jobid=8 a", "status 1: --jobid=8 needs srun"},
    {"pxrun --mpi=cray_shasta a", "status 1: --mpi=cray_shasta needs srun"},
    {"pxrun --container-image=i a", "status 1: --container-image=i needs srun"},
    {"pxrun -lN2 --het-group 1 --fallback srun a --fallback=srun : b",
     "action=fallback notes=1 [srun -lN2 --het-group 1 a --fallback=srun : b]"},
    {"PXRUN_FALLBACK=srun pxrun --site-plugin=x a",
     "action=fallback notes=1 [srun --site-plugin=x a]"},
    {"PXRUN_FALLBACK=srun pxrun -n2 a", "--ntasks(2) [a]"},
    {"PXRUN_FALLBACK=srun pxrun -W1s a", "status 2: --wait=1s"},
    {"PXRUN_FALLBACK=srun pxrun --fallback=none --bcast a", "status 1: --bcast needs srun"},
    {"PXRUN_FALLBACK=srun pxrun --bcast --dry-run a", "status 1: --bcast needs srun"},
};

static const struct {
    const char *command, *line;
} salloc_lines[] = {
    {"pxrun -p debug -A x -N2 -l --gpus=8 ./a it's",
     "salloc -p debug -A x -N2 -G8 pxrun -N2 -l -G8 ./a 'it'\\''s'"},
    {"SLURM_ACCOUNT=x SLURM_NTASKS=3 pxrun -C gpu -w n[1-2] a",
     "salloc -A x -C gpu -w 'n[1-2]' pxrun -w 'n[1-2]' a"},
    {"pxrun -n2 --cores-per-task=4 a",
     "salloc -n2 --threads-per-core=1 -c4 pxrun -n2 --cores-per-task=4 a"},
    {"pxrun -n1 a : -n4 -c2 b", "salloc -n5 -c2 pxrun -n1 a : -n4 -c2 b"},
};

static void check_salloc_lines(void)
{
    for (size_t i = 0; i < LENGTH_OF(salloc_lines); i++) {
        struct error error;
        struct options *options = parse_command(salloc_lines[i].command, &error);
        tap_same_text(options ? options->salloc_line : error.text, salloc_lines[i].line,
                      "the salloc line for %s", salloc_lines[i].command);
        options_destroy(options);
    }
}

int main(void)
{
    check_outcomes(spellings, LENGTH_OF(spellings));
    check_outcomes(mistakes, LENGTH_OF(mistakes));
    check_outcomes(values, LENGTH_OF(values));
    check_outcomes(times, LENGTH_OF(times));
    check_outcomes(actions, LENGTH_OF(actions));
    check_outcomes(parts, LENGTH_OF(parts));
    check_outcomes(left_to_slurm, LENGTH_OF(left_to_slurm));
    check_salloc_lines();
    return tap_done();
}
