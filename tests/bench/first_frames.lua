-- Runs the play script arg[1], and ends it with the first command that passes the frame arg[2] or,
-- if arg[2] names a command, before its first use.

local game = require("cartwright")
local script, limit = arg[1], tonumber(arg[2]) or math.huge
local last_command = arg[2]

package.path = script:match("^(.*/)") .. "?.lua;" .. package.path
package.loaded.cartwright = setmetatable({}, {
  __index = function(_, command)
    return function(...)
      if command == last_command then
        os.exit(true)
      end
      local result, refusal = game[command](...)
      if result and (result.frame or 0) >= limit then
        os.exit(true)
      end
      return result, refusal
    end
  end,
})
_G.arg = { [0] = script }
dofile(script)
