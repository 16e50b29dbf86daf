/* The command reference, made from the table. */
#include "runtime/commands/command.h"
#include "runtime/front/subcommands.h"

static void print_param(const cw_param *param, const json_t *schema) {
    static const char *const types[] = {"integer",         "boolean",           "string",
                                        "list of strings", "string or integer", "address"};
    printf("| `%s` | %s", param->name, types[param->type]);
    if (param->type == CW_PARAM_INTEGER)
        printf(", %" PRId64 " to %" PRId64, param->min, param->max);
    g_autoptr(GString) otherwise = g_string_new(param->required ? "required" : "");
    if (json_object_get(schema, "default"))
        cw_json_append(otherwise, json_object_get(schema, "default"));
    printf(" | %s | %s", otherwise->str, param->help);
    for (const char *const *choice = param->choices; choice && *choice; choice++)
        printf("%s`%s`%s", choice == param->choices ? " Of: " : ", ", *choice,
               choice[1] ? "" : ".");
    puts(" |");
}

static void print_command(const cw_command *command, const json_t *schema) {
    static const char *const kinds[] = {"Query", "Action", "Composite action"};
    printf("\n## %s\n\n%s. %s\n", command->name, kinds[command->kind], command->help);
    if (command->params && command->params->name)
        puts("\n| Parameter | Type | Default | Meaning |\n|---|---|---|---|");
    for (const cw_param *param = command->params; param && param->name; param++)
        print_param(param, json_object_get(json_object_get(schema, "properties"), param->name));
    printf("\nReturns: %s\n", command->returns);
}

static void print_introduction(void) {
    const cw_command bare = {.kind = CW_COMPOSITE};
    json_auto_t *schema = cw_params_schema(&bare);
    puts(
        "# Command reference\n\n"
        "This page is the output of `cartwright commands`. [Playing](playing.md) explains results, "
        "outcomes and refusals.\n\n"
        "A query changes nothing. An action is journaled and takes `action_id`. A composite action "
        "takes all three of these:\n\n| Parameter | Type | Default | Meaning |\n|---|---|---|---|");
    const cw_param *param;
    for (size_t i = 0; (param = cw_command_param(&bare, i)); i++)
        print_param(param, json_object_get(json_object_get(schema, "properties"), param->name));
}

static void describe(const cw_command *command, json_t *list, bool as_text) {
    json_t *schema = cw_params_schema(command);
    if (as_text)
        print_command(command, schema);
    json_array_append_new(list,
                          json_pack("{ss ss so ss}", "name", command->name, "help", command->help,
                                    "params", schema, "returns", command->returns));
}

static int commands(cw_invocation *call) {
    g_autoptr(cw_play) play = call->argument_count ? cw_open_play(call, call->arguments[0]) : NULL;
    if (call->argument_count && !play)
        return cw_exit_for_error(call);
    json_t *list = json_array();
    if (!call->json)
        print_introduction();
    const GPtrArray *own = play ? cw_commands_of(play)->list : NULL;
    for (guint i = 0; own ? i < own->len : cw_command_table[i] != NULL; i++)
        describe(own ? own->pdata[i] : cw_command_table[i], list, !call->json);
    return cw_finish(call, list, NULL);
}

const cw_subcommand cw_commands_subcommand = {
    .name = "commands",
    .arguments = "[ROM]",
    .max_arguments = 1,
    .summary = "Print the command reference; with a ROM, its profile's own actions too.",
    .example = "cartwright commands game.gba --json",
    .takes = CW_TAKES_CORE | CW_TAKES_PROFILE,
    .run = commands,
};
