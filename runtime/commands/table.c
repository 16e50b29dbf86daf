#include "runtime/commands/command.h"

const cw_command *const cw_command_table[] = {
    &cw_status_command,
    &cw_press_command,
    &cw_advance_command,
    &cw_screenshot_command,
    &cw_digest_command,
    &cw_read_memory_command,
    &cw_observe_command,
    &cw_walk_to_command,
    &cw_talk_to_command,
    &cw_advance_dialog_command,
    &cw_select_menu_entry_command,
    &cw_enter_text_command,
    &cw_checkpoint_command,
    &cw_checkpoints_command,
    &cw_restore_command,
    &cw_history_command,
    &cw_notes_command,
    &cw_snapshot_command,
    &cw_restore_snapshot_command,
    &cw_drop_snapshot_command,
    &cw_advance_clock_command,
    &cw_reset_command,
    &cw_shutdown_command,
    NULL,
};

static void free_commands(cw_commands *commands) {
    g_ptr_array_unref(commands->list);
    g_ptr_array_unref(commands->owned);
    g_hash_table_unref(commands->snapshots);
    g_string_free(commands->reply, true);
    g_free(commands);
}

static void free_snapshot(void *snapshot) {
    cw_snapshot_free(snapshot);
}

cw_commands *cw_commands_of(cw_play *play) {
    if (play->commands)
        return play->commands;
    cw_commands *commands = play->commands = g_new0(cw_commands, 1);
    play->free_commands = free_commands;
    commands->list = g_ptr_array_new();
    commands->owned = g_ptr_array_new_with_free_func(g_free);
    commands->snapshots = g_hash_table_new_full(NULL, NULL, NULL, free_snapshot);
    commands->reply = g_string_new("");
    for (size_t i = 0; cw_command_table[i]; i++)
        g_ptr_array_add(commands->list, (void *)cw_command_table[i]);

    guint built_in = commands->list->len;
    if (play->profile && !cw_add_profile_commands(commands, play->profile, &play->mode_reason)) {
        g_ptr_array_set_size(commands->list, (int)built_in);
        g_clear_pointer(&play->profile, cw_profile_free);
    }
    return commands;
}

const cw_command *cw_command_built_in(const char *name) {
    const cw_command *const *command = cw_command_table;
    while (*command && g_strcmp0((*command)->name, name) != 0)
        command++;
    return *command;
}

const cw_command *cw_command_named(cw_play *play, const char *name) {
    const GPtrArray *list = cw_commands_of(play)->list;
    for (guint i = 0; i < list->len; i++)
        if (strcmp(((const cw_command *)list->pdata[i])->name, name) == 0)
            return list->pdata[i];
    return NULL;
}
