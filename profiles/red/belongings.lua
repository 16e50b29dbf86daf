-- The party, the bag, and the two sides of a battle.

local control = require("control")
local text = require("text")

local belongings = {}

local WILD, NO_FOE_YET = 1, 0xFF
local FIRST_BADGE = 0x15 -- the badges' names lie among the items'
local BAR_PIXELS, PP_MASK, MAX_LEVEL, MAX_PARTY, MAX_BAG = 48, 0x3F, 100, 6, 20
local STATUSES = { [0x08] = "poisoned", [0x10] = "burned", [0x20] = "frozen", [0x40] = "paralyzed" }
local SLEEP_TURNS = 0x07

---@param holds boolean
---@param what string
local function require_whole(holds, what)
  if not holds then
    refuse("state_in_transition", what .. " is being changed. Advance a few frames and ask again.")
  end
end

---@param m cartwright.View
local function require_game(m)
  if not control.is_playing(m) then
    refuse("wrong_scene", "No game is under way on this screen.")
  end
end

---The party's own record of whoever fights is brought up to date only between turns.
---@param m cartwright.View
---@param slot integer
---@return boolean
local function is_out(m, slot)
  return control.is_fighting(m)
    and m.fighter_slot == slot - 1
    and m.have_fought >> (slot - 1) & 1 == 1
    and m.fighter.max_hp == m.party[slot].max_hp
end

---@param m cartwright.View
---@param slot integer
---@return table
local function describe_member(m, slot)
  local record = m.party[slot]
  local live = is_out(m, slot) and m.fighter or record
  local member = {
    species = m.species_names[record.species],
    nickname = m.nicknames[slot],
    level = record.level,
    hp = live.hp,
    max_hp = record.max_hp,
    moves = {},
    pp = {},
  }
  require_whole(member.species and member.level > 0 and member.level <= MAX_LEVEL, "The party")
  require_whole(member.max_hp > 0 and member.hp <= member.max_hp, "The party")
  local names, pp = text.move_names(m), live.pp:list()
  for i, move in ipairs(live.moves:list()) do
    if move ~= 0 then
      member.moves[i], member.pp[i] = names[move], pp[i] & PP_MASK
    end
  end
  local status = member.hp > 0 and live.status or 0
  member.status = status & SLEEP_TURNS ~= 0 and "asleep" or STATUSES[status]
  return member
end

---@type cartwright.Hook
function belongings.party(m)
  require_game(m)
  require_whole(m.party_count <= MAX_PARTY, "The party")
  local members = {}
  for slot = 1, m.party_count do
    members[slot] = describe_member(m, slot)
  end
  return { members = members }
end

---@type cartwright.Hook
function belongings.inventory(m)
  require_game(m)
  local bag, items, badges = m.bag, {}, {}
  require_whole(bag[0] <= MAX_BAG, "The bag")
  for i = 1, bag[0] do
    items[i] = { name = text.item_name(m, bag[2 * i - 1]), quantity = bag[2 * i] }
    require_whole(bag[2 * i - 1] ~= 0xFF and items[i].quantity > 0, "The bag")
  end
  for bit = 0, 7 do
    badges[#badges + 1] = m.badges >> bit & 1 == 1 and text.item_name(m, FIRST_BADGE + bit) or nil
  end
  return { name = is_valid(m, "name") and m.name or nil, money = m.money, items = items, badges = badges }
end

---@param m cartwright.View
---@return table
local function describe_foe(m)
  local foe = m.foe
  local hp, max_hp = foe.hp, foe.max_hp
  require_whole(not control.inside(m, control.LOADING_FOE) and max_hp > 0 and hp <= max_hp, "The foe")
  local bar = hp > 0 and math.max(hp * BAR_PIXELS // max_hp, 1) or 0 -- as it is drawn
  return { species = m.foe_name, level = m.foe_level, hp_percent = bar * 100 // BAR_PIXELS }
end

---A side is absent until it has been shown.
---@type cartwright.Hook
function belongings.battle(m)
  if not control.is_fighting(m) then
    return nil
  end
  local wild, begun = m.battle_kind == WILD, control.inside(m, control.BATTLE_PROPER)
  local battle = { kind = wild and "wild" or "trainer" }
  if wild and (begun or text.page_kind(m)) or (begun and m.foe.slot ~= NO_FOE_YET) then
    battle.foe = describe_foe(m)
  end
  local slot = m.fighter_slot + 1
  if begun and slot <= m.party_count and (m.have_fought ~= 0 or m.party[slot].hp == 0) then
    battle.own = describe_member(m, slot)
    battle.own.slot = slot
  end
  return battle
end

return belongings
