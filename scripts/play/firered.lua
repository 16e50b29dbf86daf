-- Plays Pokémon FireRed from power-on to the Boulder Badge. The route is profiles/firered/route.lua.
--
--   cartwright run scripts/play/firered.lua firered.gba -- --seed 3
--
-- --picture FILE   where to leave a picture of the end
-- --seed N         wait N frames longer on the title screen, which changes the luck

return require("lib.gen3")("firered")
