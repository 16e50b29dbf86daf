-- What the Pokémon scripts share. The player itself lies among the profiles, whose proofs use it too.

local game = require("cartwright")

local here = debug.getinfo(1, "S").source:match("^@(.*/)")
local Player = dofile(here .. "../../../profiles/lib/pokemon_player.lua")

local MAX_ADVANCE = 3600

local pokemon = {}

---A player that prints what it does and reads, for a ROM that has this profile.
---@param profile string
---@param settings table see cartwright.PokemonPlayer
---@return cartwright.PokemonPlayer
function pokemon.player(profile, settings)
  local status = assert(game.status())
  if not status.profile or status.profile.id ~= profile then
    error(("This script needs the profile %s. %s"):format(profile, status.mode_reason or ""), 0)
  end
  print(("Playing %s on %s."):format(status.rom.title, status.core.name))
  settings.say = print
  return Player.new(game, settings)
end

---Lets frames pass, which on the title screen changes the luck.
---@param frames integer
function pokemon.wait(frames)
  for left = frames, 1, -MAX_ADVANCE do
    assert(game.advance(math.min(left, MAX_ADVANCE)))
  end
end

---Ends a script that has won a badge, and returns its result.
---@param picture string where to leave a screenshot, or ""
---@return table
function pokemon.finish(picture)
  local badges = assert(game.observe("inventory")).data.badges
  assert(#badges > 0, "no badge was won")
  if picture ~= "" then
    assert(game.save_screenshot(picture, { scale = 3 }))
  end
  local frame = assert(game.status()).frame
  print(("Won the %s in %d frames."):format(badges[#badges], frame))
  return { won = true, badges = badges, frame = frame }
end

return pokemon
