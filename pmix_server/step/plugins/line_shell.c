/* A line of a list that needs a shell comes as SHELL -c TEXT [NAME ARGUMENT...]. Only the shell
 * reads that text, but it runs inside a script that does two things more.
 *
 * It waits for the line's background jobs, and one that fails fails the line, unless the line has
 * waited for it, or ended it with SIGTERM. The shell forgets a job that has ended, but for the
 * last, which $! names unless a process substitution has taken its place. And the script outlasts
 * the signals that the line's programs may catch: after one that asks for the end it waits for
 * them, but starts no further command. Not so if the line has a command substitution, or is a
 * function: a shell that lived on would use what the signal had left of the substitution. */
#include "pmix_server/step/plugin.h"

#include <string.h>

/* All on one line, so that the shell's messages count from 1. */
static const char script[] =
    "wait() {"
    " while pxrun_woken=; command wait \"$@\" && pxrun_waited=0 || pxrun_waited=$?;"
    " [ \"$pxrun_woken\" ]; do :; done;"
    " case \" $* \" in '  ' | *\" ${!-} \"* | *[-%]*) pxrun_settled=${!-} ;; esac;"
    " return $pxrun_waited; };"
    "pxrun_end() {"
    " pxrun_status=$? pxrun_failure=; set +eux; IFS=$pxrun_ifs;"
    " case $pxrun_text in *'<('* | *'>('* | *disown*) pxrun_settled=$! ;; esac;"
    " [ \"$!\" ] && set -- $(jobs -p);"
    " case \" $* $pxrun_settled \" in *\" $! \"*) ;; *) set -- \"$@\" $! ;; esac;"
    " for pxrun_job; do wait $pxrun_job;"
    " case $? in 0 | 143) ;; *) pxrun_failure=$pxrun_waited ;; esac; done; wait;"
    " case $pxrun_status:$pxrun_failure in 0:?*) exit $pxrun_failure ;; esac;"
    " return $pxrun_status; };"
    "pxrun_ifs=$IFS pxrun_text=$1; trap pxrun_end EXIT;"
    "case $#:$1 in *'$('* | *'`'*) ;; 1:*) trap pxrun_woken=1 USR1 USR2 ALRM;"
    " trap 'exit 129' HUP; trap 'exit 130' INT; trap 'exit 131' QUIT; trap 'exit 143' TERM ;; esac;"
    "eval \"shift; $1\"; pxrun_end";

static bool is_wanted(const struct server *server)
{
    return plugin_option(&server->launch, "line-shell") != NULL;
}

static bool before_exec(struct task *task, struct exec_plan *plan, struct error *error)
{
    enum { SHELL, OPTION, TEXT, NAME };
    char **words = plan->argv.items;
    if (plan->argv.count <= TEXT || strcmp(words[OPTION], "-c") != 0)
        return fail(error, "a line of the list has lost its shell");
    struct strings argv = {0};
    strings_add_all(
        &argv, (char *[]){words[SHELL], "-c", (char *)script, words[SHELL], words[TEXT], NULL});
    if (plan->argv.count > NAME)
        strings_add_all(&argv, &words[NAME + 1]);
    strings_free(&plan->argv);
    plan->argv = argv;
    task->is_shell = true;
    return true;
}

const struct plugin line_shell_plugin = {
    .name = "line-shell",
    .is_wanted = is_wanted,
    .before_exec = before_exec,
    .forget = plugin_keeps_nothing,
};
