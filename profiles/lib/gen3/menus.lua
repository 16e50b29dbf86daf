-- What each menu offers, and the naming keyboard.

local text = require("lib.gen3.text")

local LIST_COUNT, LIST_SCROLL, LIST_ROW = 6, 12, 13 -- in the data of a scrolling list's task
local PARTY_CANCEL = 7
local MOST_PIECES = 99
local TARGET_ORDER = { 0, 2, 3, 1 } -- as "down" goes through the battlers
local FOES = { [1] = "foe", [3] = "second_foe" }
local KEY_PAGES = { { first = 64, columns = 6 }, { first = 32, columns = 8 }, { first = 0, columns = 8 } }

---@param labels cartwright.View
---@param count integer
---@param order? cartwright.View which of the labels, if not the first ones
---@param player_name? string
---@return string[]
local function pick(labels, count, order, player_name)
  local entries = {}
  for i = 0, count - 1 do
    entries[i + 1] = text.label(labels[order and order[i] or i], player_name)
  end
  return entries
end

---@param list cartwright.View
---@return integer
local function list_cursor(list)
  return list.data[LIST_SCROLL] + list.data[LIST_ROW] + 1
end

---@param m cartwright.View
---@return table
local function keyboard(m)
  local state, pages = m.keyboard, {}
  for number, page in ipairs(KEY_PAGES) do
    pages[number] = {}
    for row = 1, 4 do
      pages[number][row] = m.keys:list(page.first + (row - 1) * 8, page.columns)
      for column, key in ipairs(pages[number][row]) do
        pages[number][row][column] = text.charset[key]
      end
    end
  end
  return {
    text = state.typed,
    max_length = state.purpose.max_length,
    pages = pages,
    page = state.page + 1,
    row = m.key_cursor.row + 1,
    column = m.key_cursor.column + 1,
    buttons = { page = { "select" }, delete = { "b" }, submit = { "start", "a" } },
  }
end

---@param game gen3.Game
---@param belongings table
---@return table<string, gen3.Menu>
local function readers(game, belongings)
  ---@type table<string, gen3.Menu>
  local menus = {}

  function menus.gender(m)
    return { kind = "choice", entries = { "BOY", "GIRL" }, cursor = m.menu_cursor + 1 }
  end

  function menus.title_menu(_, task)
    return { kind = "title", entries = game.layout.title_menus[task.data[0]], cursor = task.data[1] + 1 }
  end

  function menus.yes_no(m)
    return { kind = "yes_no", entries = { "YES", "NO" }, cursor = m.menu_cursor + 1 }
  end

  function menus.battle_yes_no(m)
    return { kind = "yes_no", entries = { "YES", "NO" }, cursor = m.battle_question.cursor + 1 }
  end

  function menus.choice(m, task)
    local choice = m.multichoices[task.data[7]]
    return { kind = "choice", entries = pick(choice.labels, choice.count), cursor = m.menu_cursor + 1 }
  end

  function menus.start(m)
    local entries = pick(m.start_labels, m.menu_last + 1, m.start_menu, m.trainer.name)
    return { kind = "start", entries = entries, cursor = m.menu_cursor + 1 }
  end

  function menus.clerk(m)
    local entries = pick(m.shop_labels, 3)
    if m.menu_last == 1 then
      table.remove(entries, 2) -- this one buys nothing
    end
    return { kind = "clerk", entries = entries, cursor = m.menu_cursor + 1 }
  end

  function menus.shop(m, task)
    local list, entries = m.tasks[task.data[7]], {}
    local may_be_on_sale = game.holds_sales and game.holds_sales(m)
    for i, ware in ipairs(list.list:list(0, list.data[LIST_COUNT])) do
      local label, item = text.label(ware.label), m.items[ware.id]
      local is_item = item ~= nil and item.name == label
      entries[i] = { label = label, price = is_item and not may_be_on_sale and item.price or nil }
      entries[i].furniture = not is_item and ware.id >= 0 or nil
    end
    return { kind = "shop", entries = entries, cursor = list_cursor(list) }
  end

  -- "Up" asks for more.
  function menus.quantity(m, task)
    local entries = {}
    for pieces = 1, m.most_pieces do
      entries[pieces] = { label = tostring(pieces), row = MOST_PIECES - pieces + 1 }
    end
    return { kind = "quantity", entries = entries, cursor = task.data[1] }
  end

  -- One grid: each pocket is a column, and left and right go from one to the next.
  function menus.bag(m, task)
    local open, row = m.pocket + 1, list_cursor(m.tasks[task.data[0]])
    local entries, cursor, cancel_row = {}, nil, nil
    for column = 1, game.layout.pockets_in_bag do
      local items = belongings.pocket(m, game.layout.pockets[column])
      for i, item in ipairs(items) do
        entries[#entries + 1] = { label = item.name, quantity = item.quantity, row = i, column = column }
        cursor = column == open and i == row and #entries or cursor
      end
      cancel_row = column == open and #items + 1 or cancel_row
    end
    entries[#entries + 1] = { label = "CANCEL", row = cancel_row, column = open }
    return { kind = "bag", pocket = game.layout.pockets[open].name, entries = entries, cursor = cursor or #entries }
  end

  -- The pockets that have a case of their own, each under the pocket's name.
  for i = game.layout.pockets_in_bag + 1, #game.layout.pockets do
    local pocket = game.layout.pockets[i]
    menus[pocket.name] = function(m, task)
      local entries = {}
      for row, item in ipairs(belongings.pocket(m, pocket)) do
        entries[row] = { label = item.name, quantity = item.quantity }
      end
      entries[#entries + 1] = "CLOSE"
      return { kind = "bag", pocket = pocket.name, entries = entries, cursor = list_cursor(m.tasks[task.data[0]]) }
    end
  end

  ---@param columns integer
  ---@return gen3.Menu
  local function item_menu(columns)
    return function(m)
      local menu, entries, cursor = m.item_menu, {}, nil
      local order = menu.address >> 24 == 8 and menu.in_rom or menu.in_ram
      for i, label in ipairs(pick(m.item_labels, m.menu_last + 1, order)) do
        if label ~= "" then
          entries[#entries + 1] = { label = label, row = (i - 1) // columns + 1, column = (i - 1) % columns + 1 }
          cursor = i == m.menu_cursor + 1 and #entries or cursor
        end
      end
      return { kind = "item", entries = entries, cursor = cursor }
    end
  end
  menus.item, menus.item_grid = item_menu(1), item_menu(2)

  function menus.party(m)
    local entries = {}
    for i, member in ipairs(belongings.party(m).members) do
      entries[i] = { label = member.nickname, species = member.species, level = member.level, hp = member.hp }
    end
    entries[#entries + 1] = "CANCEL"
    local cursor = m.party_cursor == PARTY_CANCEL and #entries or m.party_cursor + 1
    return { kind = "party", entries = entries, cursor = cursor }
  end

  function menus.member(m)
    local entries = pick(m.member_labels, m.menu_last + 1, m.member_menu)
    return { kind = "member", entries = entries, cursor = m.menu_cursor + 1 }
  end

  function menus.pick_move(m)
    local member = belongings.party(m).members[m.party_cursor + 1]
    return { kind = "pick_move", entries = member.moves, cursor = m.menu_cursor + 1 }
  end

  function menus.forget(m)
    local entries = {}
    for i = 1, 4 do
      entries[i] = m.moves[m.summary_moves[i - 1]].name
    end
    entries[5] = "CANCEL"
    return { kind = "forget_move", entries = entries, cursor = m.forget_cursor + 1 }
  end

  function menus.battle(m, battler)
    local entries = { "FIGHT", "BAG", "POKéMON", "RUN" }
    return { kind = "battle", entries = entries, columns = 2, cursor = m.action_cursors[battler] + 1 }
  end

  function menus.moves(m, battler)
    local own, entries = belongings.own(m, battler), {}
    for i, move in ipairs(own.moves) do
      entries[i] = { label = move, pp = own.pp[i] }
    end
    return { kind = "moves", entries = entries, columns = 2, cursor = m.move_cursors[battler] + 1 }
  end

  function menus.target(m, battler)
    local entries, cursor = {}, nil
    for _, number in ipairs(TARGET_ORDER) do
      local target, is_chosen = m.battlers[number], number == m.target_cursor
      if is_chosen or number ~= battler and target.hp > 0 then
        local who = number == battler and "own" or FOES[number] or "partner"
        entries[#entries + 1] = { label = m.species[target.species].name, foe = number % 2 == 1, who = who }
        cursor = is_chosen and #entries or cursor
      end
    end
    return { kind = "target", entries = entries, cursor = cursor }
  end

  for name, menu in pairs(game.menus) do
    menus[name] = menu
  end
  return menus
end

return { readers = readers, keyboard = keyboard }
