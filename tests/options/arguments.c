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
    {"pxrun -i 0 -o o -e e --open-mode=append a", "input=0 append output=o error=e [a]"},
    {"pxrun --pty -E -J j --propagate a", "pty job_name=j propagate=ALL preserve_env [a]"},
    {"pxrun --prolog=p --epilog=e --task-prolog=tp --task-epilog=te a",
     "prolog=p epilog=e task_prolog=tp task_epilog=te [a]"},
    {"pxrun --prolog=p --prolog=none a", "prolog= [a]"},
    {"pxrun --prolog=p --prolog= a", "prolog= [a]"},
    {"pxrun --accel-bind=gv a", "inherited:accel-bind [gv] --accel-bind(verbose,closest) [a]"},
    {"pxrun --mpi=none a", "mpi=none [a]"},
    {"pxrun --mpi=none --mpi=pmix_v4 a", "mpi=pmix [a]"},
    {"pxrun --mpi=cray_shasta a", "mpi=cray [a]"},
    {"pxrun --accel-bind=n a", "inherited:accel-bind [n] [a]"},
    {"pxrun --whole --enforce-mem a", "inherited:enforce-mem --whole() [a]"},
    {"pxrun --external-launcher --mpi=pmix a", "mpi=none --external-launcher() [a]"},
    {"pxrun --wrap=0,2-3:perf\t'a\tb'\t%t --wrap=all:x a",
     "plugin:wrap,0-0,2-3 [perf a\tb %t] plugin:wrap [x] [a]"},
    {"pxrun --wrap=perf a", "status 2: --wrap=perf: expected RANKS:COMMAND"},
    {"pxrun --wrap=3-1:x a", "status 2: --wrap=3-1:x: expected ranks"},
    {"pxrun --wrap=0: a", "status 2: --wrap=0:: expected a command"},
    {"pxrun --wrap=0:'x a", "status 2: --wrap=0:'x: a quote is not closed"},
    {"PXRUN_LOG=f pxrun a", "log=f [a]"},
    {"PXRUN_LOG=f pxrun --log=none a", "no_log [a]"},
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
    {"pxrun --torch a", "plugin:torch --torch() --torch(local-rank) [a]"},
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
    {"pxrun --cancel 1000002", "action=cancel step=1000002"},
    {"pxrun --cancel=solver --signal=usr1", "action=cancel step_named=solver cancel_signal=10"},
    {"SLURM_SIGNAL=USR1@60 pxrun --cancel=0.5", "action=cancel step_named=0.5"},
    {"SLURM_JOB_ID=7 pxrun --cancel=7.solver", "action=cancel step_named=solver"},
    {"pxrun --backtrace=8.1000001", "action=backtrace step=1000001 job_id=8"},
    {"pxrun --ranks=json", "action=ranks format=json step_named="},
    {"pxrun --ranks=json,table", "action=ranks format=table step_named=json"},
    {"pxrun --backtrace", "action=backtrace step_named="},
    {"pxrun --backtrace solver", "action=backtrace step_named=solver"},
    {"pxrun --ranks=a,b,json", "action=ranks format=json step_named=a,b"},
    {"pxrun --steps=all,json --jobid=07", "action=steps format=json ended_steps job_id=7"},
    {"pxrun --cancel=1 --signal=USR3", "status 2: --signal=USR3: expected a signal"},
    {"pxrun --cancel=", "status 2: --cancel=: expected a step"},
    {"pxrun --jobid=7_ a", "status 2: --jobid=7_: expected a job"},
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
    {"pxrun -o f a : b : -o g c", "output=f [a] : output=f [b] : output=g [c]"},
    {"pxrun -i f a : -i g b", "status 2: --input=g: it covers the whole step"},
    {"pxrun -n1 : -n2 a", "--ntasks(1) [a] : --ntasks(2) [a]"},
    {"pxrun a x:y", "[a x:y]"},
    {"pxrun a :", "status 2: the last side of a ':' needs a program"},
    {"pxrun --multi-prog f : b", "status 2: --multi-prog and ':' both"},
};

#define HET_JOB                                                                                    \
    "SLURM_HET_SIZE=3 SLURM_JOB_ID=7 SLURM_JOB_ID_HET_GROUP_0=7 SLURM_NTASKS=9 "                   \
    "SLURM_NTASKS_HET_GROUP_0=2 SLURM_NTASKS_HET_GROUP_1=3 "                                       \
    "SLURM_NTASKS_HET_GROUP_2=4 "

static const struct outcome components[] = {
    {HET_JOB "pxrun a", "SLURM_NTASKS(2) ':'(0) [a]"},
    {HET_JOB "pxrun a : b", "SLURM_NTASKS(2) ':'(0) [a] : SLURM_NTASKS(3) ':'(1) [b]"},
    {HET_JOB "pxrun --het-group=2 a : --pack-group=0 b",
     "SLURM_NTASKS(2) --het-group(0) [b] : SLURM_NTASKS(4) --het-group(2) [a]"},
    {"pxrun --het-group=1-2 -n2 a",
     "--ntasks(2) --het-group(1) [a] : --ntasks(2) --het-group(2) [a]"},
    {HET_JOB "pxrun --het-group=0,3 a",
     "status 1: --het-group asks for component 3, but the job's are 0 to 2"},
    {HET_JOB "pxrun --het-group=1 a : b", "status 1: component 1 is named twice"},
    {"pxrun --het-group=1, a", "status 2: --het-group=1,: expected components"},
    {"pxrun --het-group=0-4000000000 a", "status 2: --het-group=0-4000000000: more than the limit"},
};

#define SMALLEST "--each(1) --each(1) --each() --each(none)"

static const struct outcome lists[] = {
    {"pxrun --each=f --max-running=2 --retries=1 --max-failures=3 --resume --log=l",
     "log=l each=f max_running=2 retries=1 max_failures=3 resume"},
    {"pxrun --each=- a {}", "each=- [a {}]"},
    {"pxrun --each=f --resume --log=none", "status 2: --resume reads from a log"},
    {"pxrun --each=f --pty", "status 2: --pty is for a single step"},
    {"pxrun --each=f --steps", "status 2: --each and --steps each need"},
    {"pxrun --each=f a : b", "status 2: --each runs one program"},
    {"pxrun --nodelist= a", "status 2: --nodelist=: it names no host"},
    {"pxrun --tasks=2 a", "--ntasks-per-node(2) [a]"},
    {"pxrun --max-running=1 a", "status 2: --max-running is for a task list"},
    {"SLURM_NTASKS=8 SLURM_CPUS_PER_TASK=2 SLURM_GPUS=4 pxrun --each=f <<< ",
     "input=none " SMALLEST},
    {"pxrun --each=f -c2 -t1 <<< -n4 -t2 --retries=3",
     "retries=3 input=none time_limit=120 --cpus-per-task(2) --ntasks(4) --each() --each(none)"},
    {"pxrun --each=f -c2 --gpus=2 <<< --cores-per-task=3 --gres=gpu:1",
     "input=none --cores-per-task(3) --gres(gpu:1) --each(1) --each()"},
    {"pxrun --each=f -T1 <<< -J 'a b' -i in", "input=in job_name=a b " SMALLEST},
    {"pxrun --each=f <<< --log=x", "status 2: --log cannot be given for one line"},
    {"pxrun --each=f <<< -n2 a", "status 2: only options may stand before ' -- ', not 'a'"},
    {"pxrun --each=f <<< --lable", "status 2: unknown option --lable"},
};

static const struct outcome left_to_slurm[] = {
    {"pxrun --mail-type=END -H a", "[a]"},
    {"pxrun -p debug a", "wants_new_job [a]"},
    {"pxrun -T1 a : b", "notes=1 [a] : [b]"},
    {"pxrun -k a", "no_kill [a]"},
    {"SLURM_NO_KILL=1 pxrun --no-kill=off a", "[a]"},
    {"pxrun -B2:3 a", "--extra-node-info=2:3(cores) [a]"},
    {"pxrun -B2:3:2 a",
     "--extra-node-info=2:3:2(threads) --extra-node-info(2) --extra-node-info=2:3:2(12) [a]"},
    {"pxrun -n4 -B*:2-8:1 a",
     "--ntasks(4) --extra-node-info=*:2-8:1(threads) --extra-node-info(1) [a]"},
    {"pxrun -B2:x a", "status 2: --extra-node-info=2:x: expected SOCKETS"},
    {"pxrun -N1 --sockets-per-node=2 --cores-per-socket=3 --threads-per-core=1 a",
     "--nodes(1) --sockets-per-node=2(6) --threads-per-core(1) [a]"},
    {"pxrun --gres=gpu:1,mps:25 a",
     "srun_reason=--gres=gpu:1,mps:25 [--gres=mps:25] --gres(gpu:1,mps:25) [a]"},
    {"pxrun --gres=nice:1,shard:1 a", "--gres(nice:1,shard:1) [a]"},
    {"pxrun --each=f <<< --tres-per-task=gres/shard=1",
     "input=none --tres-per-task(gres/shard=1) --each(1) --each(1) --each()"},
    {"pxrun --signal=USR1@60 a", "[a]"},
    {"pxrun --container-image i --container-writable a",
     "srun_reason=--container-image=i [--container-image=i --container-writable] [a]"},
    {"SLURM_JOB_ID=7 pxrun --cpu-freq=high a", "srun_reason=--cpu-freq=high [--cpu-freq=high] [a]"},
    {"SLURM_JOB_ID=7 pxrun --cpu-freq=high --backend=agents a",
     "status 1: --cpu-freq=high needs srun"},
    {"SLURM_JOB_ID=7 pxrun --profile=all --backend=agents a", "notes=1 backend=agents [a]"},
    {"pxrun --profile=all --bootstrap=local a", "notes=1 bootstrap=local [a]"},
    {"pxrun --compress --bcast=/tmp/ a", "srun_reason=--bcast=/tmp/ bcast=/tmp/ [--compress] [a]"},
    {"pxrun --compress a", "notes=1 [a]"},
    {"PXRUN_BACKEND=agents pxrun --bcast a",
     "status 1: --bcast needs srun: the agents copy no files; run sbcast first, but "
     "PXRUN_BACKEND=agents rules"},
    {"pxrun --backend=ssh a", "status 2: --backend=ssh: expected auto|agents|srun"},
    {"pxrun --container-image=i a : --container-image=j b",
     "status 2: --container-image=j: it covers the whole step"},
    {"pxrun -lN2 --uid 1 --fallback srun a --fallback=srun : b",
     "action=fallback notes=1 [srun -lN2 --uid 1 a --fallback=srun : b]"},
    {"PXRUN_FALLBACK=srun pxrun --site-plugin=x a",
     "action=fallback notes=1 [srun --site-plugin=x a]"},
    {"PXRUN_FALLBACK=srun pxrun -n2 a", "--ntasks(2) [a]"},
    {"PXRUN_FALLBACK=srun pxrun -W1s a", "status 2: --wait=1s"},
    {"PXRUN_FALLBACK=srun pxrun --fallback=none --async a", "status 1: --async needs srun"},
    {"PXRUN_FALLBACK=srun pxrun --async --dry-run a", "status 1: --async needs srun"},
};

static const struct {
    const char *command, *line;
} salloc_lines[] = {
    {"pxrun -p debug -A x -N2 -l --gpus=8 ./a it's",
     "salloc -p debug -A x -N2 -G8 pxrun -N2 -l -G8 ./a 'it'\\''s'"},
    {"SLURM_ACCOUNT=x SLURM_NTASKS=3 pxrun -C gpu -w n[1-2] a",
     "salloc -n3 -A x -C gpu -w 'n[1-2]' pxrun -w 'n[1-2]' a"},
    {"pxrun -n2 --cores-per-task=4 a",
     "salloc -n2 --threads-per-core=1 -c4 pxrun -n2 --cores-per-task=4 a"},
    {"pxrun -n1 a : -n4 -c2 b", "salloc -n5 -c2 pxrun -c1 -n1 a : -n4 -c2 b"},
    {"pxrun a : -n4 b", "salloc -n5 pxrun a : -n4 b"},
    {"pxrun -N1 a : -p gpu -N2 b : c", "salloc -N1 : -p gpu -N2 : -n1 pxrun -N1 a : -N2 b : c"},
    {"pxrun --exclusive -I9 -Q --signal=USR1 a",
     "salloc --exclusive -I9 -Q --signal=USR1 pxrun -Q a"},
    {"pxrun --each=f -t5 --network=x", "salloc --network=x pxrun --each=f -t5 --network=x"},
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
    check_outcomes(components, LENGTH_OF(components));
    check_outcomes(lists, LENGTH_OF(lists));
    check_outcomes(left_to_slurm, LENGTH_OF(left_to_slurm));
    check_salloc_lines();
    return tap_done();
}
