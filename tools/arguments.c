#include "arguments.h"

#include "settings.h"
#include "suggest.h"

#include <getopt.h>

enum { FIELD = N_SETTINGS, NTUPLE, TOKEN_HOST, METRICS, HELP, VERSION, N_SHARED };

/* getopt's code for an option is its position, the shared ones first, plus this. */
enum { FIRST_CODE = 256, OPERAND = 1 };

static const cli_option shared[N_SHARED + 1] = {
    [SETTING_THREADS] = {"threads", "N", "threads that decode (the CPUs available)"},
    [SETTING_TIMEOUT] = {"timeout", "SECONDS", "deadline of a remote fetch, retries included (30)"},
    [SETTING_POOL_SIZE] = {"pool-size", "SIZE", "memory for pages, with K, M or G (256M)"},
    [SETTING_CLUSTER_CACHE] = {"cluster-cache", "on|off", "coalesce reads, or read page by page (on)"},
    [SETTING_MISSING] = {"missing", "zero|omit", "how to show a field that some chained files lack (omit)"},
    [SETTING_STRINGS] = {"strings", "binary|utf8", "whether strings hold bytes or text (utf8)"},
    [FIELD] = {"field", "GLOB", "keep only the fields whose stem matches; may be repeated"},
    [NTUPLE] = {"ntuple", "GLOB", "keep only the ntuples whose path matches; may be repeated"},
    [TOKEN_HOST] = {"token-host", "HOST", "a host that may receive your bearer token; may be repeated"},
    [METRICS] = {"metrics", NULL, "print the counters of .metrics to stderr at the end"},
    [HELP] = {"help", NULL, "print this text"},
    [VERSION] = {"version", NULL, "print the version"},
};

/* Adds to a list that ends with NULL. */
static void add_name(const char *const **list, const char *name)
{
    size_t n = 0;
    while (*list && (*list)[n])
        n++;
    const char **longer = cli_resize((void *)*list, (n + 2) * sizeof *longer);
    longer[n] = name;
    longer[n + 1] = NULL;
    *list = longer;
}

static rnt_status take_option(cli_job *job, int position, const char *value, rnt_error *err)
{
    rnt_options *tree = &job->options;
    const char *expected = NULL;
    if (position >= N_SHARED)
        job->values[position - N_SHARED] = value;
    else if (position < N_SETTINGS)
        expected = setting_parse((setting)position, value, tree);
    else if (position <= TOKEN_HOST && !*value)
        expected = "a name";
    else if (position <= TOKEN_HOST)
        add_name(position == FIELD ? &tree->fields : position == NTUPLE ? &tree->ntuples : &tree->token_hosts, value);
    job->metrics |= position == METRICS;
    job->help |= position == HELP;
    job->version |= position == VERSION;
    return expected ? cli_fail(err, RNT_EINVAL, "--%s %s: expected %s", shared[position].name, value, expected)
                    : RNT_OK;
}

static rnt_status refuse_option(const struct option *known, const char *argument, rnt_error *err)
{
    if (optopt >= FIRST_CODE) {
        const struct option *option = &known[optopt - FIRST_CODE];
        return cli_fail(err, RNT_EINVAL, "--%s %s value", option->name, option->has_arg ? "needs a" : "takes no");
    }
    const char *start = argument + strspn(argument, "-");
    char name[64] = "";
    strncat(name, start, CLI_MIN(strcspn(start, "="), sizeof name - 1));
    suggestion nearest = {.typed = name};
    for (; known->name; known++)
        suggest_consider(&nearest, known->name);
    cli_fail(err, RNT_EINVAL, "unknown option %.*s", (int)strcspn(argument, "="), argument);
    if (!suggest_explain(&nearest, "--", err))
        cli_explain(err, "; see rntuple --help");
    return RNT_EINVAL;
}

static rnt_status find_command(const cli_command *const *commands, const char *name, cli_job *job, rnt_error *err)
{
    job->help |= strcmp(name, "help") == 0;
    for (size_t i = 0; commands[i]; i++)
        if (strcmp(commands[i]->name, name) == 0)
            job->command = commands[i];
    if (job->command || strcmp(name, "help") == 0)
        return RNT_OK;
    suggestion nearest = {.typed = name};
    for (size_t i = 0; commands[i]; i++)
        suggest_consider(&nearest, commands[i]->name);
    cli_fail(err, RNT_EINVAL, "unknown command %.*s", (int)strcspn(name, ":"), name); /* a URL may hold secrets */
    if (!suggest_explain(&nearest, "", err))
        cli_explain(err, "; see rntuple --help");
    return RNT_EINVAL;
}

static void teach(struct option *known, int position, const cli_option *options)
{
    for (; options->name; options++, position++)
        known[position] = (struct option){options->name, options->value != NULL, NULL, FIRST_CODE + position};
}

/* The first operand names the command, whose own options are known from there on. */
static rnt_status take_operand(const cli_command *const *commands, const char *operand, struct option *known,
                               cli_job *job, rnt_error *err)
{
    if (job->command) {
        job->operands[job->n_operands++] = operand;
        return RNT_OK;
    }
    CLI_TRY(find_command(commands, operand, job, err));
    if (job->command)
        teach(known, N_SHARED, job->command->options);
    return RNT_OK;
}

rnt_status arguments_parse(int argc, char **argv, const cli_command *const *commands, cli_job *job, rnt_error *err)
{
    struct option known[N_SHARED + CLI_MAX_OPTIONS + 1] = {0};
    teach(known, 0, shared);
    job->operands = cli_alloc((size_t)argc, sizeof *job->operands);
    for (int code, at = optind; (code = getopt_long(argc, argv, "-:hV", known, NULL)) != -1; at = optind) {
        int position = code == 'h' ? HELP : code == 'V' ? VERSION : code - FIRST_CODE;
        if (code == OPERAND)
            CLI_TRY(take_operand(commands, optarg, known, job, err));
        else if (position >= 0)
            CLI_TRY(take_option(job, position, optarg ? optarg : "", err));
        else
            return refuse_option(known, argv[at], err);
    }
    while (optind < argc)
        CLI_TRY(take_operand(commands, argv[optind++], known, job, err));
    if (job->help || job->version)
        return RNT_OK;
    if (!job->command)
        return cli_fail(err, RNT_EINVAL, "usage: rntuple COMMAND [OPTIONS] OPERAND...; see rntuple --help");
    if (job->n_operands < job->command->min_operands)
        return cli_fail(err, RNT_EINVAL, "usage: rntuple %s [OPTIONS] %s", job->command->name, job->command->operands);
    return RNT_OK;
}

void arguments_clear(cli_job *job)
{
    free(job->operands);
    free((void *)job->options.fields);
    free((void *)job->options.ntuples);
    free((void *)job->options.token_hosts);
}

static void describe_row(text *out, const char *dashes, const char *name, const char *value, const char *help)
{
    int width = 28 - (int)(strlen(dashes) + strlen(name));
    text_printf(out, "  %s%s %-*s  %s\n", dashes, name, width, value ? value : "", help);
}

static void describe_options(text *out, const char *owner, const cli_option *options)
{
    if (options->name)
        text_printf(out, "\nOptions of %s:\n", owner);
    for (; options->name; options++)
        describe_row(out, "--", options->name, options->value, options->help);
}

void arguments_describe(const cli_command *const *commands, const cli_command *command, text *out)
{
    if (command) {
        text_printf(out, "usage: rntuple %s [OPTIONS] %s\n\n%s: %s.\n", command->name, command->operands, command->name,
                    command->summary);
        describe_options(out, command->name, command->options);
    } else {
        text_add(out, "usage: rntuple COMMAND [OPTIONS] OPERAND...\n\nCommands:\n");
        for (size_t i = 0; commands[i]; i++)
            describe_row(out, "", commands[i]->name, commands[i]->operands, commands[i]->summary);
        for (size_t i = 0; commands[i]; i++)
            describe_options(out, commands[i]->name, commands[i]->options);
    }
    describe_options(out, "every command", shared);
    text_add(out,
             "\nA SOURCE is a ROOT file, an http(s)://, s3:// or root:// URL, @FILE for a list of them, or a folder.\n"
             "Several are read as one chain. A PATH names a file as a mount would show it: Events/MET_pt.f32.\n");
}
