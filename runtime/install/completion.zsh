#compdef cartwright
local -a offers=(${(f)"$(${~words[1]} complete -- "${(@)words[2,CURRENT]}")"})
compadd -a offers || _files
