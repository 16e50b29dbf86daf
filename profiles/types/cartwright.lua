---@meta cartwright
-- The table `game` of scripts, proofs and actions, for editors. See docs/commands.md.
-- A command takes its parameters in order, or as a table by name, and returns its result or else
-- nil and a refusal.

---@alias cartwright.Kind "scene"|"overworld"|"dialog"|"menu"|"keyboard"|"party"|"inventory"|"battle"|"fields"

---@class cartwright.Refusal
---@field code string
---@field message string
---@field [string] any

---@class cartwright.Observation
---@field kind cartwright.Kind
---@field frame integer
---@field source "ram"|"screen"|"none"
---@field verified boolean
---@field data table

---@class cartwright.Result
---@field completed boolean
---@field outcome string
---@field frames_used integer
---@field inputs_used integer
---@field scene cartwright.Scene
---@field position? cartwright.Position
---@field transcript? string[]
---@field [string] any

---@class cartwright.Budget
---@field max_frames? integer
---@field max_inputs? integer

---@alias cartwright.Command fun(...): table?, cartwright.Refusal?

---@class cartwright.Game
---@field status fun(): table
---@field press fun(buttons: string|table, hold?: integer|table, settle?: integer): table?, cartwright.Refusal?
---@field advance fun(frames: integer|table): table?, cartwright.Refusal?
---@field screenshot fun(scale?: integer|table, grid?: boolean): table?, cartwright.Refusal?
---@field digest fun(): table?, cartwright.Refusal?
---@field read_memory fun(address: integer|string|table, length?: integer, bank?: integer): table?, cartwright.Refusal?
---@field observe fun(kind: cartwright.Kind|table, names?: string[]): cartwright.Observation?, cartwright.Refusal?
---@field walk_to fun(x: integer|table, y?: integer, map?: string|table): cartwright.Result?, cartwright.Refusal?
---@field talk_to fun(id?: integer|string|table, x?: integer, y?: integer): cartwright.Result?, cartwright.Refusal?
---@field advance_dialog fun(budget?: cartwright.Budget): cartwright.Result?, cartwright.Refusal?
---@field select_menu_entry fun(entry: integer|string|table): cartwright.Result?, cartwright.Refusal?
---@field enter_text fun(text: string|table, submit?: boolean): cartwright.Result?, cartwright.Refusal?
---@field checkpoint fun(label?: string|table, notes?: string): table?, cartwright.Refusal?
---@field checkpoints fun(limit?: integer|table, before?: string): table?, cartwright.Refusal?
---@field restore fun(id: string|table): table?, cartwright.Refusal?
---@field history fun(limit?: integer|table, before?: integer, after?: integer): table?, cartwright.Refusal?
---@field notes fun(text?: string|table): table?, cartwright.Refusal?
---@field snapshot fun(): table?, cartwright.Refusal?
---@field restore_snapshot fun(id: integer|table): table?, cartwright.Refusal?
---@field drop_snapshot fun(id: integer|table): table?, cartwright.Refusal?
---@field advance_clock fun(seconds: integer|table): table?, cartwright.Refusal?
---@field reset fun(): table?, cartwright.Refusal?
---@field shutdown fun()
---@field save_screenshot fun(path: string, params?: table): boolean?, cartwright.Refusal? In scripts.
---@field fields cartwright.View In proofs and actions.
---@field memo table In actions: saved with checkpoints.
---@field [string] cartwright.Command The profile's own actions.

---@type cartwright.Game
local game -- luacheck: ignore 221

return game
