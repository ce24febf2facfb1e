std = "luajit"
max_line_length = 120
exclude_files = { "build/" }

-- Artifacts define their methods as globals, which only the engine reads.
local artifact = {
  allow_defined_top = true,
  ignore = { "131" },
  read_globals = { "batch", "properties" },
  globals = { "job", "step" },
}
files["examples"] = artifact
files["tests"] = artifact
