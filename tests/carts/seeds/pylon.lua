-- A round of Pylon in which the players take turns to fetch the spark, and only ever walk.

local game = require("cartwright")

local SCENE, COLUMN, ROW, SPARK_COLUMN, SPARK_ROW, FIELD = 0x04, 0x0A, 0x0C, 0x10, 0x11, 1

---@param address integer
---@return integer
local function peek(address)
  return tonumber(assert(game.read_memory(address, 1)).hex, 16)
end

---@param button string
---@param player integer
local function tap(button, player)
  assert(game.press(button, { player = player, hold_frames = 3, settle_frames = 3 }))
end

assert(game.advance(30))
tap("start", 1)
local player = 1
while peek(SCENE) == FIELD do
  local east = peek(SPARK_COLUMN) - peek(COLUMN + player - 1)
  local south = peek(SPARK_ROW) - peek(ROW + player - 1)
  for _ = 1, math.abs(east) do
    tap(east > 0 and "right" or "left", player)
  end
  for _ = 1, math.abs(south) do
    tap(south > 0 and "down" or "up", player)
  end
  player = 3 - player
end
