#include "runtime/tools/draft.h"

#include "runtime/profile/profile.h"

#include <errno.h>
#include <unistd.h>

static const char RAM_BODY[] =
    "  -- All that the profile reads. `profile discover` and `profile search` find addresses.\n"
    "  fields = {\n"
    "    -- x = { type = \"u8\", address = 0xC0A0, source = \"profile search\" },\n"
    "  },\n"
    "  -- What the fields mean. Each function gets them as `m`.\n"
    "  observe = {\n"
    "    scene = function()\n"
    "      return { mode = \"unknown\" } -- or overworld, dialog, menu, naming, battle, cutscene\n"
    "    end,\n"
    "  },\n"
    "  world = {\n"
    "    -- player = function(m) return { map = \"world\", x = m.x, y = m.y } end,\n"
    "  },\n";

static const char SCREEN_BODY[] =
    "  mode = \"screen\",\n"
    "  -- All that the profile sees. `profile cut` and `profile glyphs` make the pictures.\n"
    "  fields = {\n"
    "    -- box = { type = \"template\", file = \"box.png\", x = 0, y = 104 },\n"
    "    -- text = { type = \"glyphs\", sheet = \"font.png\", x = 8, y = 112, columns = 18 },\n"
    "  },\n"
    "  observe = {\n"
    "    -- The scene is unknown unless exactly one rule holds.\n"
    "    scene = require(\"lib.screen\").scenes({\n"
    "      -- { mode = \"dialog\", shows = { \"box\" }, input_ready = true },\n"
    "    }),\n"
    "    -- dialog = function(m) return m.box and { text = m.text } or nil end,\n"
    "  },\n";

static const char EMPTY_PROOF[] =
    "-- Plays from power-on, and checks each field by cause and effect or against the screen.\n\n"
    "---@param game cartwright.Game\n"
    "---@param proof cartwright.Proof\n"
    "return function(game, proof)\n"
    "  local before = proof.mark() -- memory and screen, as they are now\n"
    "  game.advance(300)\n"
    "  game.press(\"start\")\n"
    "  local after = proof.mark()\n"
    "  proof.check(\"the game runs\", function()\n"
    "    -- A check reads marks only, as in: after.fields.x == before.fields.x + 1\n"
    "    return after.frame > before.frame\n"
    "  end)\n"
    "end\n";

static char *as_id(const char *name, size_t size) {
    g_autofree char *lower = g_ascii_strdown(name, (gssize)size);
    return g_strdup(*lower ? g_strcanon(lower, G_CSET_a_2_z G_CSET_DIGITS "_-", '-') : "game");
}

char *cw_draft_name(const cw_rom *rom) {
    g_autofree char *file = g_path_get_basename(rom->path);
    return as_id(file, strcspn(file, "."));
}

bool cw_draft_check_dir(const char *dir, cw_error *error) {
    static const char *const names[] = {"profile.lua", "proof.lua"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = g_build_filename(dir, names[i], NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return cw_fail(error, CW_INVALID_ARGUMENT, "%s exists. Choose another folder.", path);
    }
    return true;
}

static void append_quoted(GString *lua, const char *text) {
    g_string_append_c(lua, '"');
    for (; *text; text++)
        if (g_ascii_isprint(*text) && !strchr("\"\\", *text))
            g_string_append_c(lua, *text);
        else
            g_string_append_printf(lua, "\\x%02X", (uint8_t)*text);
    g_string_append_c(lua, '"');
}

static char *id_of(const cw_draft *draft) {
    g_autofree char *whole = g_canonicalize_filename(draft->dir, NULL);
    g_autofree char *name = g_path_get_basename(whole);
    return as_id(name, strlen(name));
}

static char *rom_entry(const cw_draft *draft, const char *indent) {
    GString *lua = g_string_new("");
    g_string_append_printf(lua, "%ssha256 = \"%s\",\n%stitle = ", indent, draft->rom->sha256,
                           indent);
    append_quoted(lua, draft->rom->title);
    if (draft->symbols) {
        g_autofree char *name = g_path_get_basename(draft->symbols);
        g_string_append_printf(lua, ",\n%ssymbols = ", indent);
        append_quoted(lua, name);
    }
    return g_string_free(g_string_append(lua, ",\n"), false);
}

/* A link, so that the profile follows each new build. */
static bool link_symbols(const cw_draft *draft, cw_error *error) {
    g_autofree char *target = g_canonicalize_filename(draft->symbols, NULL);
    g_autofree char *name = g_path_get_basename(target);
    g_autofree char *link = g_build_filename(draft->dir, name, NULL);
    g_autofree char *whole = g_canonicalize_filename(link, NULL);
    return strcmp(whole, target) == 0 || symlink(target, link) == 0 ||
           cw_fail(error, CW_INVALID_ARGUMENT, "Cannot make the link %s: %s.", link,
                   g_strerror(errno));
}

static bool write_files(const cw_draft *draft, const char *profile, const char *proof,
                        cw_error *error) {
    g_autofree char *profile_path = g_build_filename(draft->dir, "profile.lua", NULL);
    g_autofree char *proof_path = g_build_filename(draft->dir, "proof.lua", NULL);
    if (draft->symbols && !g_file_test(draft->symbols, G_FILE_TEST_IS_REGULAR))
        return cw_fail(error, CW_INVALID_ARGUMENT, "There is no symbol file %s.", draft->symbols);
    if (g_mkdir_with_parents(draft->dir, 0777) != 0)
        return cw_fail(error, CW_INVALID_ARGUMENT, "Cannot make the folder %s: %s.", draft->dir,
                       g_strerror(errno));
    return cw_draft_check_dir(draft->dir, error) &&
           (!draft->symbols || link_symbols(draft, error)) &&
           cw_file_write(profile_path, profile, strlen(profile), error) &&
           cw_file_write(proof_path, proof, strlen(proof), error);
}

bool cw_draft_write(const cw_draft *draft, const char *preface, const char *body, const char *proof,
                    cw_error *error) {
    g_autofree char *id = id_of(draft), *entry = rom_entry(draft, "      ");
    g_autofree char *profile = g_strdup_printf(
        "-- The profile of %s. After an edit, run `cartwright profile verify` again.\n\n"
        "%s---@type cartwright.Profile\n"
        "return {\n  id = \"%s\",\n  version = 1,\n  roms = {\n    {\n%s    },\n  },\n%s}\n",
        id, preface, id, entry, body);
    return write_files(draft, profile, proof, error);
}

bool cw_draft_write_empty(const cw_draft *draft, bool of_screen, cw_error *error) {
    return cw_draft_write(draft, "", of_screen ? SCREEN_BODY : RAM_BODY, EMPTY_PROOF, error);
}

/* It looks where `inherit` will. */
static cw_profile *load_base(const cw_draft *draft, const char *name, cw_error *error) {
    g_autofree char *whole = g_canonicalize_filename(draft->dir, NULL);
    g_autofree char *beside = g_path_get_dirname(whole), *shipped = cw_data_path("profiles");
    const char *folders[] = {beside, shipped};
    bool is_name = !name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-")];
    for (size_t i = 0; i < G_N_ELEMENTS(folders) && is_name; i++) {
        g_autofree char *dir = g_build_filename(folders[i], name, NULL);
        g_autofree char *path = g_build_filename(dir, "profile.lua", NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return cw_profile_load(dir, draft->rom, error);
    }
    cw_error_set(error, CW_INVALID_ARGUMENT,
                 "There is no profile \"%s\". Name a folder in %s or in %s.", name, beside,
                 shipped);
    return NULL;
}

bool cw_draft_write_inherited(const cw_draft *draft, const char *base, cw_error *error) {
    g_autoptr(cw_profile) original = load_base(draft, base, error);
    if (!original)
        return false;
    if (original->sandbox->base_dir)
        return cw_fail(error, CW_INVALID_ARGUMENT,
                       "The profile %s inherits itself. Copy its folder, or inherit from its base.",
                       base);
    g_autofree char *id = id_of(draft), *entry = rom_entry(draft, "    ");
    g_autofree char *profile = g_strdup_printf(
        "-- The declarations of %s, on another ROM. Nothing is served until it is proven on that\n"
        "-- ROM: after each build, run `cartwright profile verify --rebuilt`.\n\n"
        "local profile = inherit(\"%s\")\n"
        "local original = profile.roms[%d]\n\n"
        "profile.id, profile.version = \"%s\", 1\n"
        "profile.roms = {\n  {\n%s"
        "    addresses = original.addresses, -- a file in `symbols` overrides these\n"
        "    constants = original.constants,\n  },\n}\n"
        "return profile\n",
        base, base, original->rom_number, id, entry);
    g_autofree char *proof = g_strdup_printf("-- Plays the proof of %s on this ROM. Where the game "
                                             "differs, copy it here and edit it.\n\n"
                                             "return require(\"%s.proof\")\n",
                                             base, base);
    return write_files(draft, profile, proof, error);
}
