---@meta
-- What a profile declares and what its proof gets, for editors. See docs/profiles.md.
-- luacheck: ignore 111 121 131 212

---@alias cartwright.Address integer|[integer, integer] A number, or { bank, address }.
---@alias cartwright.Direction "up"|"down"|"left"|"right"
---@alias cartwright.Mode "unknown"|"overworld"|"dialog"|"menu"|"naming"|"battle"|"cutscene"
---@alias cartwright.NumberType "u8"|"s8"|"u16"|"s16"|"u24"|"u32"|"s32"|"bcd"

---@class cartwright.Profile
---@field id string Lower-case letters, digits, - and _.
---@field version integer
---@field name? string
---@field mode? "ram"|"screen"
---@field roms cartwright.Rom[]
---@field fields? table<string, cartwright.Field>|fun(rom: cartwright.Rom): table<string, cartwright.Field>
---@field observe? cartwright.Observers|fun(rom: cartwright.Rom): cartwright.Observers
---@field world? cartwright.World|fun(rom: cartwright.Rom): cartwright.World
---@field actions? table<string, cartwright.Action>|fun(rom: cartwright.Rom): table<string, cartwright.Action>
---@field input? { hold_frames: integer?, release_frames: integer?, calm_frames: integer? }

---@class cartwright.Rom
---@field sha256 string
---@field title? string As in the header, so that another revision is recognised.
---@field name? string
---@field addresses? table<string, cartwright.Address>
---@field symbols? string A .sym or ELF file in the profile's folder.
---@field constants? table For the profile's own use.
---@field turbo? { idle_loop: integer?, skip: integer[]? }

---@class cartwright.Field
---@field type cartwright.NumberType|"text"|"struct"|"pointer"|"derived"|"template"|"glyphs"
---@field address? cartwright.Address|string
---@field offset? integer
---@field source? string Where the address was learned.
---@field bank? integer|"given"
---@field count? integer Makes an array.
---@field first? integer The index of its first element.
---@field stride? integer
---@field valid? fun(m: cartwright.View): boolean
---@field hidden? boolean A player cannot see it.
---@field progress? boolean Its new highs are a contract's milestones.
---@field big_endian? boolean
---@field bit? integer
---@field bits? [integer, integer] The lowest and the highest.
---@field length? integer In bytes.
---@field charset? table<integer, string>
---@field terminator? integer
---@field members? table<string, cartwright.Field>
---@field size? integer
---@field region? string Where a pointer must land.
---@field to? cartwright.Field
---@field nullable? boolean
---@field read? fun(m: cartwright.View): any
---@field file? string A template's PNG.
---@field sheet? string The PNG of the glyphs.
---@field x? integer
---@field y? integer
---@field width? integer Of the region in which a template is sought.
---@field height? integer
---@field step? integer
---@field tolerance? integer In each of red, green and blue.
---@field misses? integer Pixels that may be further off.
---@field columns? integer
---@field rows? integer
---@field column_width? integer
---@field line_height? integer

---The fields, or a struct or an array among them. It reads memory when it is indexed.
---@class cartwright.View
---@field [string|integer] any
---@field list fun(self: cartwright.View, from?: integer, count?: integer): any[]
---@field bytes fun(self: cartwright.View, from?: integer, count?: integer): string

---@alias cartwright.Hook fun(m: cartwright.View, id?: string): table?

---@class cartwright.Scene
---@field mode cartwright.Mode
---@field input_ready? boolean
---@field focus? "none"|"map"|"text"|"menu"|"keyboard"
---@field [string] any

---@class cartwright.Observers
---@field scene? fun(m: cartwright.View): cartwright.Scene
---@field dialog? cartwright.Hook
---@field menu? cartwright.Hook
---@field keyboard? cartwright.Hook
---@field party? cartwright.Hook
---@field inventory? cartwright.Hook
---@field battle? cartwright.Hook
---@field overworld? cartwright.Hook

---@class cartwright.Position
---@field map string
---@field x integer
---@field y integer
---@field facing? cartwright.Direction
---@field level? integer

---@class cartwright.World
---@field player? fun(m: cartwright.View): cartwright.Position?
---@field map? fun(m: cartwright.View, id: string): cartwright.Map?
---@field people? fun(m: cartwright.View): table[]?
---@field camera? cartwright.Hook
---@field legend? table<string, table>

---@class cartwright.Map
---@field name? string
---@field rows string[]
---@field levels? string[]
---@field exits? { x: integer, y: integer, to: cartwright.Position, direction: cartwright.Direction? }[]
---@field connections? { direction: cartwright.Direction, map: string, offset: integer }[]
---@field barriers? { x: integer, y: integer, direction: cartwright.Direction, one_way: boolean? }[]

---@class cartwright.Param
---@field name string
---@field type "integer"|"boolean"|"string"|"strings"|"id"
---@field help string
---@field required? boolean
---@field min? integer
---@field max? integer
---@field default? integer|boolean

---@class cartwright.Action
---@field help string
---@field params? cartwright.Param[]
---@field scenes? cartwright.Mode[]
---@field run fun(game: cartwright.Game, params: table): table?

---The memory and the screen at one moment of a proof.
---@class cartwright.Mark
---@field fields cartwright.View
---@field frame integer
---@field observe fun(kind: cartwright.Kind|"player"|"people"|"camera"): table?, cartwright.Refusal?
---@field pixel fun(x: integer, y: integer): integer
---@field area fun(x: integer, y: integer, width: integer, height: integer): integer

---@class cartwright.Proof
---@field mark fun(): cartwright.Mark
---@field check fun(label: string, check: fun(): boolean)
---@field boot_save fun(file: string, sha256: string)

---Ends the observation or the action with a refusal.
---@param code string Such as "wrong_scene" or "state_in_transition".
---@param message string
---@param fields? table
---@return any never
function refuse(code, message, fields) end

---Whether a member's `valid` function holds.
---@param m cartwright.View
---@param name string
---@return boolean
function is_valid(m, name) end

---Another profile's table. Its modules and pictures can then be loaded as this profile's own.
---@param name string
---@return cartwright.Profile
function inherit(name) end
