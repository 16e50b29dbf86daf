-- Plays Pokémon Emerald from power-on to the Stone Badge. The route is profiles/emerald/route.lua.
--
--   cartwright run scripts/play/emerald.lua emerald.gba -- --seed 3
--
-- --picture FILE   where to leave a picture of the end
-- --seed N         wait N frames longer on the title screen, which changes the luck

return require("lib.gen3")("emerald")
