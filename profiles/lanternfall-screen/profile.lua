-- Lanternfall by its pixels alone. The ROM gets the profile lanternfall; this one is used with
-- --profile. Its pictures were made from screenshots with `profile cut` and `profile glyphs`.

local screen = require("lib.screen")

---@param rom cartwright.Rom
---@return table<string, cartwright.Field>
local function fields(rom)
  local folder, width, height = rom.constants.folder, rom.constants.width, rom.constants.height
  local left, top = (width - 160) // 2, (height - 144) // 2 -- of the naming screen
  local font = folder .. "/font.png"

  ---@param name string
  ---@param field table where to look, and how
  ---@return cartwright.Field
  local function template(name, field)
    field.type, field.file = "template", ("%s/%s.png"):format(folder, name)
    return field
  end

  return {
    title = template("title", { x = width // 2 - 24, y = 16, tolerance = 24 }), -- cores differ in their greys
    naming = template("naming", { x = left + 40, y = top + 8 }),
    box = template("box", { x = width - 8, y = height - 32 }), -- its right side
    more = template("more", { x = width - 16, y = height - 8 }),
    cursors = template("cursor", { x = 0, y = 0, width = width, height = height, step = 8 }),
    text = {
      type = "glyphs",
      sheet = font,
      x = 8,
      y = height - 32,
      columns = width // 8 - 2,
      rows = 2,
      line_height = 16,
    },
    keys = {
      type = "glyphs",
      sheet = font,
      x = left + 16,
      y = top + 56,
      columns = 9,
      rows = 4,
      column_width = 16,
      line_height = 16,
      valid = function(m)
        return m.naming
      end,
    },
  }
end

---@type cartwright.Observers
local observe = {
  scene = screen.scenes({
    { mode = "unknown", screen = "title", shows = { "title" }, lacks = { "cursors" } },
    { mode = "naming", shows = { "naming" }, input_ready = true },
    { mode = "menu", shows = { "cursors" }, lacks = { "naming" }, input_ready = true },
    { mode = "dialog", shows = { "box", "more" }, lacks = { "cursors" }, input_ready = true },
    { mode = "dialog", shows = { "box" }, lacks = { "more", "cursors", "naming" } },
  }),
  dialog = function(m)
    if not m.box or m.naming then
      return nil
    end
    local text = m.text
    if text:find("\u{FFFD}") and #m.cursors == 0 then
      refuse("state_in_transition", "The box is half drawn, or shows an unknown glyph. Advance a few frames.")
    end
    -- A battle's menu fills the same box, and leaves the first column to its cursor.
    return text:find("^[%w%p]") and { text = text, waiting = m.more } or nil
  end,
}

return {
  id = "lanternfall-screen",
  version = 1,
  name = "Lanternfall, by its screen",
  mode = "screen",
  roms = {
    {
      name = "Game Boy",
      sha256 = "a0744aa2f629750c13853362479621ca79ec194ee5e2321a215b80439731fd0e",
      constants = { folder = "gb", width = 160, height = 144 },
    },
    {
      name = "Game Boy Advance",
      sha256 = "ff16ae9fd40741c60f7a0a577368bf440d8d7428d1476f5782b87be4c8325247",
      constants = { folder = "gba", width = 240, height = 160 },
    },
  },
  fields = fields,
  observe = observe,
}
