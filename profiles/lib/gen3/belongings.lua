-- The party, the bag and the battle.

local MONEY_LIMIT = 999999
local BAR_PIXELS = 48
local DOUBLE, TRAINER, TUTORIAL = 1 << 0, 1 << 3, 1 << 9
local AILMENTS = { asleep = 0x07, poisoned = 0x88, burned = 0x10, frozen = 0x20, paralyzed = 0x40 }

---A member's four blocks lie in the order that its personality picks from the 24, counted alphabetically.
---@param personality integer
---@return integer[] starts of each block, in words
local function block_starts(personality)
  local left, starts, rank = { 1, 2, 3, 4 }, {}, personality % 24
  for place, orders in ipairs({ 6, 2, 1, 1 }) do
    starts[table.remove(left, rank // orders + 1)] = (place - 1) * 3 + 1
    rank = rank % orders
  end
  return starts
end

---@param member cartwright.View
---@return { species: integer, item: integer, moves: integer[], pp: integer[], is_egg: boolean }
local function decrypt(member)
  local personality, words, sum = member.personality, member.secret:list(), 0
  local key = personality ~ member.trainer
  for i, word in ipairs(words) do
    words[i] = word ~ key
    sum = sum + words[i] + (words[i] >> 16)
  end
  if sum & 0xFFFF ~= member.checksum then
    refuse("state_in_transition", "A party member's checksum does not hold.")
  end
  local growth, attacks, _, origin = table.unpack(block_starts(personality))
  local packed = string.pack("<I4I4I4", table.unpack(words, attacks, attacks + 2))
  local moves = { string.unpack("<I2I2I2I2", packed) }
  moves[5] = nil -- where the unpacking ended
  return {
    species = words[growth] & 0xFFFF,
    item = words[growth] >> 16,
    moves = moves,
    pp = { packed:byte(9, 12) },
    is_egg = words[origin + 1] >> 30 & 1 == 1,
  }
end

---@param body cartwright.View a party member or a battler
---@return string?
local function ailment(body)
  local status = body.status
  for name, bits in pairs(AILMENTS) do
    if status & bits ~= 0 and body.hp > 0 then
      return name
    end
  end
end

---@param m cartwright.View
---@param body cartwright.View
---@param species integer
---@param moves integer[]
---@param pp integer[]
---@return table
local function describe(m, body, species, moves, pp)
  local own = { species = m.species[species].name, level = body.level, status = ailment(body), moves = {}, pp = {} }
  own.hp, own.max_hp = body.hp, body.max_hp
  if own.hp > own.max_hp then
    refuse("state_in_transition", "The game is working out new stats.")
  end
  for i, move in ipairs(moves) do
    if move ~= 0 then
      own.moves[#own.moves + 1], own.pp[#own.pp + 1] = m.moves[move].name, pp[i]
    end
  end
  return own
end

---@param m cartwright.View
---@param number integer
---@return table
local function describe_own(m, number)
  local battler = m.battlers[number]
  local own = describe(m, battler, battler.species, battler.moves:list(), battler.pp:list())
  for slot = 0, 5 do -- the party is in another order while its menu is open
    own.slot = own.slot or m.party[slot].personality == battler.personality and slot + 1 or nil
  end
  return own
end

---@param m cartwright.View
---@param number integer
---@return table
local function describe_foe(m, number)
  local battler = m.battlers[number]
  local hp = battler.hp
  local bar = hp > 0 and math.max(hp * BAR_PIXELS // battler.max_hp, 1) or 0 -- as it is drawn
  local species = m.species[battler.species].name
  return { species = species, level = battler.level, hp_percent = bar * 100 // BAR_PIXELS, status = ailment(battler) }
end

---@param game gen3.Game
---@return table
return function(game)
  local layout, code = game.layout, game.code
  local belongings = { own = describe_own }

  ---@param m cartwright.View
  local function require_players_own(m)
    local routine = m.game_routine - 1
    if routine ~= code.on_map and routine ~= code.in_battle then
      refuse("state_in_transition", "No game has begun yet, or a map is being loaded.")
    elseif m.in_battle and m.battle_type & TUTORIAL ~= 0 or game.borrowed(m) then
      refuse("state_in_transition", "The game has put the player's belongings aside for a demonstration.")
    end
  end

  ---@param m cartwright.View
  ---@param flag integer
  ---@return boolean
  function belongings.flag(m, flag)
    return (m.progress.flags[flag >> 3] or 0) >> (flag & 7) & 1 == 1
  end

  ---@param m cartwright.View
  ---@return table
  function belongings.party(m)
    require_players_own(m)
    local members = {}
    for slot = 0, 5 do
      local body = m.party[slot]
      local secret = decrypt(body)
      if secret.species == 0 then
        break
      elseif secret.is_egg then
        members[slot + 1] = { species = "EGG", nickname = "EGG", moves = {} }
      else
        local member = describe(m, body, secret.species, secret.moves, secret.pp)
        member.nickname, member.item = body.nickname, secret.item ~= 0 and m.items[secret.item].name or nil
        members[slot + 1] = member
      end
    end
    return { members = members }
  end

  ---@param m cartwright.View
  ---@param pocket gen3.Pocket
  ---@return { name: string, quantity: integer, pocket: string }[]
  function belongings.pocket(m, pocket)
    local progress, key, items = m.progress, m.trainer.key & 0xFFFF, {}
    local slots = progress.bag_items:list(pocket.first, pocket.size)
    for i = 1, #slots do
      if slots[i] ~= 0 then
        local quantity = progress.bag_quantities[pocket.first + i - 1] ~ key
        items[#items + 1] = { name = m.items[slots[i]].name, quantity = quantity, pocket = pocket.name }
      end
    end
    return items
  end

  ---@param m cartwright.View
  ---@return table
  function belongings.inventory(m)
    require_players_own(m)
    local money, items, badges = m.progress.money ~ m.trainer.key, {}, {}
    if money > MONEY_LIMIT then
      refuse("state_in_transition", "The money does not decrypt.")
    end
    for _, pocket in ipairs(layout.pockets) do
      for _, item in ipairs(belongings.pocket(m, pocket)) do
        items[#items + 1] = item
      end
    end
    for i, badge in ipairs(layout.badges) do
      badges[#badges + 1] = m.badges >> i - 1 & 1 == 1 and badge .. " BADGE" or nil
    end
    return { name = m.trainer.name, money = money, items = items, badges = badges }
  end

  ---Until a side has been sent out, its battlers are those of the last battle, or not yet on the screen.
  ---@param m cartwright.View
  ---@return table?
  function belongings.battle(m)
    local routine = m.battle_routine - 1
    if not m.in_battle or routine >= code.battle_closes and routine <= code.battle_closed then
      return nil
    end
    local type = m.battle_type
    local battle = { kind = type & TRAINER ~= 0 and "trainer" or "wild", double = type & DOUBLE ~= 0 }
    local opening = routine >= code.battle_opens and routine < code.first_turn
    if not opening or routine >= code.foe_is_out then
      battle.foe, battle.second_foe = describe_foe(m, 1), battle.double and describe_foe(m, 3) or nil
      if layout.disguise and type & layout.disguise.mask == layout.disguise.type then
        battle.foe.species = layout.disguise.name
      end
    end
    if not opening and type & TUTORIAL == 0 and m.battlers[0].species ~= 0 then
      local second_chooses = battle.double and game.routines[m.controllers[2] - 1] ~= nil
      battle.own = describe_own(m, second_chooses and 2 or 0)
      battle.partner = battle.double and describe_own(m, second_chooses and 0 or 2) or nil
    end
    return battle
  end

  return belongings
end
