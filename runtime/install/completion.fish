function __cartwright_offers
    set -l words (commandline -opc)
    set -l begun (commandline -ct)
    $words[1] complete -- $words[2..] "$begun"
end
complete -c cartwright -n 'count (__cartwright_offers) >/dev/null' -f -a '(__cartwright_offers)'
