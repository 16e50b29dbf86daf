-- Plays a Pokémon game by observations and composite actions: goes somewhere whatever interrupts
-- it, fights, heals and trains. Play scripts and proofs share it. No profile loads it, so an edit
-- here voids no receipt.

---@class cartwright.Place
---@field map string
---@field x integer
---@field y integer

---@class cartwright.PokemonPlayer
---@field game cartwright.Game
---@field moves string[] the moves to fight with, best first; others are forgotten first
---@field potion string the item that is used when the fighter is weak
---@field flees boolean whether it runs from wild battles outside training
---@field say fun(line: string) told of each errand and each page of text
---@field last_page string
local Player = {}
Player.__index = Player

local MAX_TRIES, MAX_TURNS, MAX_TRAINING_WALKS = 200, 500, 20000
local WEAK, TIRED, FEW_PP = 0.3, 0.5, 4

---@param game cartwright.Game
---@param settings? table any of the fields above, or methods to replace, such as `answer`
---@return cartwright.PokemonPlayer
function Player.new(game, settings)
  local player = { game = game, moves = {}, potion = "POTION", flees = true, last_page = "", say = function() end }
  for key, value in pairs(settings or {}) do
    player[key] = value
  end
  return setmetatable(player, Player)
end

---@param kind string
---@return table
function Player:look(kind)
  return assert(self.game.observe(kind)).data
end

---Passes an action's result on, and raises a refusal or a failure.
---@param result? table
---@param refusal? table
---@return table
function Player:hear(result, refusal)
  assert(result, refusal)
  for _, page in ipairs(result.transcript or {}) do
    if page ~= self.last_page then
      self.say(('    "%s"'):format(page))
    end
    self.last_page = page
  end
  assert(not result.error, result.error and result.error.message)
  return result
end

---@param item string
---@return integer
function Player:carries(item)
  for _, slot in ipairs(self:look("inventory").items) do
    if slot.name == item then
      return slot.quantity
    end
  end
  return 0
end

---@param member table
---@param least_pp integer
---@return string? move the best of `moves` that has that many PP
function Player:best_move(member, least_pp)
  for _, wanted in ipairs(self.moves) do
    for i, move in ipairs(member.moves) do
      if move == wanted and (not member.pp or member.pp[i] >= least_pp) then
        return move
      end
    end
  end
end

---Takes every offer but a nickname or a change of fighter, and forgets the move that it values least.
---@param menu table
---@param question string
---@return string|integer entry
function Player:answer(menu, question)
  if menu.kind == "party" then
    for place, member in ipairs(self:look("party").members) do
      if member.hp > 0 then
        return place
      end
    end
  elseif menu.kind == "forget_move" then
    local rank, worst = {}, 1
    for i, move in ipairs(self.moves) do
      rank[move] = i
    end
    for i = 2, 4 do
      worst = (rank[menu.entries[i].label] or math.huge) > (rank[menu.entries[worst].label] or math.huge) and i or worst
    end
    return worst
  end
  assert(menu.kind == "yes_no", "no answer to a menu of the kind " .. tostring(menu.kind))
  return (question:find("nickname") or question:find("change")) and "NO" or "YES"
end

---@param to_win boolean
function Player:take_turn(to_win)
  local game, battle = self.game, self:look("battle")
  local own = battle.own
  local weak = own.hp < own.max_hp * WEAK
  if battle.kind == "wild" and (weak or not to_win) then
    self:hear(game.flee())
    return
  elseif weak and self:carries(self.potion) > 0 then
    self:hear(game.use_item(self.potion))
    return
  end
  local first = self:best_move(own, 1)
  if first and self:hear(game.use_move(first)).outcome ~= "declined" then
    return
  end
  for _, move in ipairs(own.moves) do
    local result = game.use_move(move)
    if result and self:hear(result).outcome ~= "declined" then
      return
    end
  end
  error("no move can be used")
end

---Plays a battle to its end.
---@param to_win? boolean whether to fight a wild one too
function Player:fight(to_win)
  for _ = 1, MAX_TURNS do
    local scene = self:look("scene")
    if scene.mode ~= "battle" then
      return
    end
    local menu = scene.focus == "menu" and scene.input_ready and self:look("menu")
    local dialog = menu and self.game.observe("dialog")
    local question = dialog and dialog.data.text or self.last_page
    if not menu then
      self:hear(self.game.advance_dialog())
    elseif menu.kind == "battle" then
      self:take_turn(to_win or not self.flees)
    elseif menu.kind == "party" then
      self:hear(self.game.switch_member(self:answer(menu, question)))
    else
      self:hear(self.game.select_menu_entry(self:answer(menu, question)))
    end
  end
  error("the battle does not end")
end

---Reads and fights on until the player is free, or has a choice to make outside a battle.
---@param to_win? boolean as for `fight`
---@return table scene
function Player:read_on(to_win)
  for _ = 1, MAX_TRIES do
    local scene = self:look("scene")
    if scene.mode == "battle" then
      self:fight(to_win)
    elseif scene.mode == "overworld" or (scene.input_ready and scene.focus ~= "text") then
      return scene
    else
      self:hear(self.game.advance_dialog())
    end
  end
  error("the game never hands over")
end

---Walks towards a place until it arrives, or until one interruption has been dealt with.
---@param place cartwright.Place
---@param to_win? boolean as for `fight`
---@return boolean arrived
function Player:head_for(place, to_win)
  assert(self:read_on(to_win).mode == "overworld", "a choice is open")
  local result = self:hear(self.game.walk_to({ x = place.x, y = place.y, map = place.map }))
  if not result.completed then
    self:read_on(to_win)
  end
  return result.completed
end

---@param map string
---@param x integer
---@param y integer
function Player:go(map, x, y)
  self.say(("Walking to %d,%d in %s."):format(x, y, map))
  for _ = 1, MAX_TRIES do
    if self:head_for({ map = map, x = x, y = y }) then
      return
    end
  end
  error(("never arrived at %d,%d in %s"):format(x, y, map))
end

---Talks to whoever is at x, y or, given one value, has that id, and reads on.
---@param x integer|string
---@param y? integer
function Player:talk(x, y)
  for _ = 1, MAX_TRIES do
    self:read_on()
    local result = self:hear(self.game.talk_to(y and { x = x, y = y } or { id = x }))
    if result.completed then
      self:read_on()
      return
    end
  end
  error("nobody answers")
end

---@param entry string|integer
function Player:choose(entry)
  self.say(("Choosing %s."):format(entry))
  self:hear(self.game.select_menu_entry(entry))
  self:read_on()
end

---@param text string
function Player:type(text)
  assert(self:hear(self.game.enter_text(text)).completed, "the name was not taken")
  self:read_on()
end

---@param center cartwright.Place a tile in a Pokémon Center
function Player:heal(center)
  self:go(center.map, center.x, center.y)
  assert(self:hear(self.game.heal()).completed, "the party was not healed")
end

---@param item string
---@param quantity integer
function Player:buy(item, quantity)
  self.say(("Buying %d of %s."):format(quantity, item))
  assert(self:hear(self.game.buy(item, quantity)).completed, "nothing was bought")
end

---Whether the first member should be healed before it fights again.
---@return boolean
function Player:is_tired()
  local lead = self:look("party").members[1]
  return lead.hp < lead.max_hp * TIRED or lead.status ~= nil or not self:best_move(lead, FEW_PP)
end

---Fights the trainers with these ids, wherever they have walked to, and heals when it has to.
---@param ids integer[]
---@param entrance cartwright.Place a tile on their map
---@param center cartwright.Place
function Player:challenge(ids, entrance, center)
  local next_id = 1
  for _ = 1, MAX_TRIES do
    if not ids[next_id] then
      return
    elseif self:is_tired() then
      self:heal(center)
    elseif self:look("overworld").position.map ~= entrance.map then
      self:go(entrance.map, entrance.x, entrance.y)
    else
      next_id = next_id + (self:hear(self.game.talk_to(ids[next_id])).completed and 1 or 0)
      self:read_on()
    end
  end
  error("a trainer cannot be reached")
end

---Walks between two tiles of tall grass and fights until the first member has a level.
---@param level integer
---@param grass cartwright.Place[]
---@param center cartwright.Place
function Player:train(level, grass, center)
  self.say(("Training to level %d."):format(level))
  local next_tile = 1
  for _ = 1, MAX_TRAINING_WALKS do
    if self:look("party").members[1].level >= level then
      return
    elseif self:is_tired() then
      self:heal(center)
    elseif self:head_for(grass[next_tile], true) then
      next_tile = next_tile % #grass + 1
    end
  end
  error("the training leads nowhere")
end

return Player
