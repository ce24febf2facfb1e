-- Making instances of scripts. A script or module is compiled once, and run anew with each instance's globals.
local base = _G

-- Lua's first searcher finds what is linked in, and loads its bytecode anew each time.
local function linked(name)
  return (setfenv(package.loaders[1]("batchyard." .. name), base))
end

-- The modules that scripts' traces pass through. Their bodies are kept for compiler.reset.
local shared = {}
local SHARED = { "contexts", "date", "decimal", "fresh", "library", "row", "scalar", "shape", "text", "value" }
for i, name in ipairs(SHARED) do
  shared[i] = linked(name)
  package.preload["batchyard." .. name] = shared[i]
end

local compiler = require("batchyard.compiler")
local contexts = require("batchyard.contexts")
local errors = require("batchyard.errors")
local library = require("batchyard.library")
local native = require("batchyard.native")

-- An executor may be killed, and what io.write wrote belongs in the log by then.
io.stdout:setvbuf("line")

-- Workers have only the files that travel with the job, so a module is never taken from the current folder.
package.path, package.cpath = package.path:gsub("%./%?%.lua;", ""), package.cpath:gsub("%./%?%.so;", "")

local function compile(file, text)
  local body, message = loadstring(text, "@" .. file, "t")
  return body or errors.raise("batch.script", message:find(":%d+: ") and message or file .. ": " .. message)
end

-- By path; false where there is no such file.
local modules = {}

local function module_at(folder, file)
  local path = folder .. "/" .. file
  if modules[path] == nil then
    local input = io.open(path, "rb")
    local text = input and input:read("*a")
    if input then input:close() end
    modules[path] = text and compile(file, text) or false
  end
  return modules[path]
end

local function require_elsewhere(name, stem)
  local found, module = pcall(require, name)
  if found then return module end
  if type(module) == "string" and module:find("module '" .. name .. "' not found", 1, true) then
    errors.fault('there is no module "%s"\nhint: Put %s.lua beside the job, and if its name is computed, list it in '
      .. "the job property batch.files.", name, stem)
  end
  error(module, 0)
end

local LOADING = {}

function library.require(name)
  if type(name) ~= "string" then errors.fault("require takes a module's name, not %s", errors.show(name)) end
  local script = native.script
  local loaded = script.modules
  if loaded[name] == LOADING then errors.fault('module "%s" requires itself, or failed to load before', name) end
  if loaded[name] == nil then
    local stem = name:gsub("%.", "/")
    local body = module_at(script.folder, stem .. ".lua") or module_at(script.folder, stem .. "/init.lua")
    if body then
      loaded[name] = LOADING
      local module = setfenv(body, script.globals)(name)
      loaded[name] = module == nil or module
    else
      loaded[name] = require_elsewhere(name, stem)
    end
  end
  return loaded[name]
end

local compiled = {}

-- Until LuaJIT has seen so many, a trace holds for one instance's functions, and sends the next one's on a detour.
local INSTANCES_TO_GENERALIZE = 3

local function new_calls()
  return linked("calls")(linked("items")())
end

-- For the scripts that are called only a few times.
local common_calls

local function prepare(file, first_line, text, folder, per_item)
  local key = file .. ":" .. first_line .. (per_item and "+" or ":") .. text
  if not compiled[key] then
    local body = compile(file, ("\n"):rep(first_line - 1) .. text)
    common_calls = common_calls or not per_item and new_calls()
    compiled[key] = { body = body, calls = per_item and new_calls() or common_calls, instances = 0 }
    if compiler.has_given_up then compiler.reset(shared) end
  end
  compiled[key].instances = compiled[key].instances + 1
  if per_item and compiled[key].instances <= INSTANCES_TO_GENERALIZE then compiler.reset(shared) end
  local globals = {}
  for name, member in pairs(library) do globals[name] = member end
  globals._G = globals
  return {
    body = compiled[key].body,
    calls = compiled[key].calls,
    globals = globals,
    folder = folder,
    modules = {},
    constants = {},
  }
end

local function refuse_recursion()
  errors.fault("stack overflow\nhint: A function may be calling itself without end.")
end

return {
  prepare = prepare,
  fetch = contexts.fetch,
  describe_error = errors.describe,
  refuse_recursion = refuse_recursion,
}
