#include "drivers/support.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>

const char *cw_status_code(cw_status status) {
    static const char *const codes[] = {
        [CW_OK] = "ok",
        [CW_INVALID_ARGUMENT] = "invalid_argument",
        [CW_BOUND_EXCEEDED] = "bound_exceeded",
        [CW_SEMANTIC_STATE_UNAVAILABLE] = "semantic_state_unavailable",
        [CW_STATE_IN_TRANSITION] = "state_in_transition",
        [CW_WRONG_SCENE] = "wrong_scene",
        [CW_NO_PATH] = "no_path",
        [CW_UNSUPPORTED_MECHANIC] = "unsupported_mechanic",
        [CW_ADDRESS_UNAVAILABLE] = "address_unavailable",
        [CW_PROFILE_ERROR] = "profile_error",
        [CW_CHECKPOINT_CORRUPT] = "checkpoint_corrupt",
        [CW_CHECKPOINT_MISMATCH] = "checkpoint_mismatch",
        [CW_STORE_FAILED] = "store_failed",
        [CW_CORE_CRASHED] = "core_crashed",
        [CW_NOT_PERMITTED] = "not_permitted",
        [CW_OPERATOR_HAS_CONTROL] = "operator_has_control",
        [CW_ROM_INVALID] = "rom_invalid",
        [CW_CORE_UNAVAILABLE] = "core_unavailable",
        [CW_RUN_IN_USE] = "run_in_use",
        [CW_UNKNOWN_COMMAND] = "unknown_command",
        [CW_RESET_NEEDED] = "reset_needed",
        [CW_CONNECTION_FAILED] = "connection_failed",
    };
    return (size_t)status < G_N_ELEMENTS(codes) ? codes[status] : NULL;
}

void cw_error_set(cw_error *error, cw_status status, const char *format, ...) {
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *valid = g_utf8_make_valid(text, -1);
    const char *end;
    g_strlcpy(error->message, valid, sizeof error->message);
    g_utf8_validate(error->message, -1, &end); /* the cut may have split a character */
    error->message[end - error->message] = '\0';
    error->status = status;
}

static void *find_binary_dir(void *unused) {
    (void)unused;
    static const char anchor = 0;
    Dl_info info;
    struct link_map *object;
    dladdr1(&anchor, &info, (void **)&object, RTLD_DL_LINKMAP);
    g_autofree char *path = realpath(*object->l_name ? object->l_name : "/proc/self/exe", NULL);
    return g_path_get_dirname(path ? path : info.dli_fname);
}

const char *cw_binary_dir(void) {
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, find_binary_dir, NULL);
}

char *cw_helper_path(const char *name) {
    g_autofree char *beside = g_build_filename(cw_binary_dir(), name, NULL);
    if (g_file_test(beside, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&beside);
    g_autofree char *installed = g_build_filename("../libexec/cartwright", name, NULL);
    return g_canonicalize_filename(installed, cw_binary_dir());
}
