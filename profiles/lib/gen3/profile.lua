-- Makes a profile out of what one game of the third generation says about itself.

local fields = require("lib.gen3.fields")
local make_actions = require("lib.pokemon_actions")
local make_belongings = require("lib.gen3.belongings")
local make_scene = require("lib.gen3.scene")
local make_world = require("lib.gen3.world")
local menus = require("lib.gen3.menus")

-- "Switch" is SHIFT or SEND OUT, and always comes first.
local LABELS = { fight = 1, bag = 2, party = 3, run = 4, switch = 1, buy = "BUY", start_bag = "BAG" }

---@alias gen3.Menu fun(m: cartwright.View, whose: any): table
---@alias gen3.Pocket { name: string, first: integer, size: integer }
---@alias gen3.Layout table<string, any> offsets, sizes and numberings that differ between the games

---@class gen3.Game
---@field id string
---@field name string
---@field rom cartwright.Rom
---@field layout gen3.Layout
---@field routines table<integer, string> what it means that a screen, task or controller runs this code
---@field code table<string, integer> addresses that are compared with, and not read
---@field fields table<string, cartwright.Field> its own, among them the four that `menus` reads
---@field menus table<string, gen3.Menu> those that the other game lacks
---@field borrowed fun(m: cartwright.View): boolean whether the party and the bag are not the player's now
---@field covered? fun(m: cartwright.View): boolean whether something undecoded lies over the screen
---@field holds_sales? fun(m: cartwright.View): boolean whether prices on this map may differ from the list's
---@field heap_text? fun(m: cartwright.View): cartwright.View?, integer? a buffer that a screen prints from, and where
---@field replaying? fun(m: cartwright.View): boolean whether the map shows the past

---@param game gen3.Game
---@return table
return function(game)
  local scene, belongings = make_scene(game), make_belongings(game)
  local world = make_world(game, scene, belongings)
  local readers, declared = menus.readers(game, belongings), fields.declare(game.layout)
  for name, field in pairs(game.fields) do
    declared[name] = field
  end
  return {
    id = game.id,
    version = 1,
    name = game.name,
    roms = { game.rom },
    fields = declared,
    observe = {
      scene = scene.observe,
      dialog = scene.dialog,
      party = belongings.party,
      inventory = belongings.inventory,
      battle = belongings.battle,
      menu = function(m)
        if m.lagging then
          refuse("state_in_transition", "The game is in the middle of a step. Advance a frame and ask again.")
        end
        local name, whose = scene.menu(m)
        return name and readers[name](m, whose)
      end,
      keyboard = function(m)
        return scene.screen(m) == "naming" and menus.keyboard(m) or nil
      end,
    },
    world = world,
    actions = make_actions({ people = world.people, labels = LABELS, cases = game.layout.cases }),
    input = { hold_frames = 2, release_frames = 2 },
  }
end
