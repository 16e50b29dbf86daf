std = "lua54"
max_line_length = 120
files["profiles"] = { read_globals = { "refuse", "is_valid", "inherit" } }
