-- Pokémon Red, in its English release for the Game Boy.

local belongings = require("belongings")
local menus = require("menus")
local scene = require("scene")
local world = require("world")

return {
  id = "red",
  version = 1,
  name = "Pokémon Red",
  roms = {
    {
      name = "USA, Europe",
      title = "POKEMON RED",
      sha256 = "5ca7ba01642a3b27b0cc0b5349b52792795b62d3ed977e98a09390659af96b7b",
    },
  },
  fields = require("fields"),
  observe = {
    scene = scene.scene,
    dialog = scene.dialog,
    menu = menus.menu,
    keyboard = menus.keyboard,
    party = belongings.party,
    inventory = belongings.inventory,
    battle = belongings.battle,
  },
  world = {
    player = world.player,
    map = world.map,
    people = world.people,
    camera = world.camera,
    legend = world.legend,
  },
  actions = require("lib.pokemon_actions")({
    people = world.people,
    labels = {
      fight = "FIGHT",
      party = "PKMN",
      bag = "ITEM",
      run = "RUN",
      switch = "SWITCH",
      buy = "BUY",
      start_bag = "ITEM",
    },
  }),
  -- The map reads the buttons every other frame. Between two parts of a map's script, it does so once.
  input = { hold_frames = 4, release_frames = 2, calm_frames = 8 },
}
