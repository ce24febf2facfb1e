-- The globals that every script starts with: Lua's own, a few of them changed, and batch, job and step.
local ffi = require("ffi")
local contexts = require("batchyard.contexts")
local date = require("batchyard.date")
local decimal = require("batchyard.decimal")
local errors = require("batchyard.errors")
local http = require("batchyard.http")
local json = require("batchyard.json")
local native = require("batchyard.native")
local scalar = require("batchyard.scalar")
local stop = require("batchyard.stop")
local text = require("batchyard.text")
local value = require("batchyard.value")

local C, call, type = ffi.C, native.call, type

local batch = {
  null = scalar.null,
  decimal = decimal.new,
  date = date.new_date,
  timestamp = date.new_timestamp,
  today = date.today,
  now = date.now,
  copy = value.copy,
  sleep = stop.sleep,
  text = text,
  json = json,
  http = http.request,
  escapeUrl = http.escape,
}

function batch.raise(class, message)
  if type(class) ~= "string" or not class:find("^[^%s%c]+$") then
    errors.fault('batch.raise takes a class such as "payroll.negative", then a message; not %s', errors.show(class))
  end
  errors.raise(class, value.text(message or class))
end

local Database = {}
Database.__index = Database

function batch.sql(url)
  if type(url) ~= "string" or url:find("\0", 1, true) then
    errors.fault("batch.sql takes a database's URL, not %s", errors.show(url))
  end
  return (setmetatable({ url = url }, Database))
end

function Database:query(query, ...)
  if getmetatable(self) ~= Database or type(query) ~= "string" then
    errors.fault("write a query as db:query(text, ...), with a colon")
  end
  -- The FFI hands a string to C as a pointer, so what followed a NUL would be dropped.
  if query:find("\0", 1, true) then errors.fail("batch.data.value", "the query has a NUL character") end
  local count, arguments = select("#", ...), { ... }
  errors.catch_up()
  C.batch_mark(call.ctx)
  local slots = value.allocate(count + 1)
  for i = 1, count do
    if not scalar.write(slots + i, arguments[i]) then
      errors.fault("a query cannot take %s as an argument", errors.show(arguments[i]))
    end
  end
  if not C.sql_lookup(call.ctx, self.url, query, slots + 1, count, slots) then errors.fail_as_engine() end
  return (value.take(slots))
end

local globals = {}
for name, member in pairs(_G) do globals[name] = member end
globals.batch, globals.job, globals.step = batch, contexts.job, contexts.step
globals.tostring, globals.pairs = value.text, value.pairs

function globals.print(...)
  local words = { ... }
  for i = 1, select("#", ...) do words[i] = value.text(words[i]) end
  C.batch_log(call.ctx, "%s", errors.printable(table.concat(words, "\t")))
end

function globals.tonumber(data, base)
  if decimal.is(data) then return (data:tonumber()) end
  if base then return (tonumber(data, base)) end
  if data == nil then return nil end
  return (tonumber(data))
end

function os.exit() -- luacheck: ignore 122
  errors.fault("a script may not call os.exit\nhint: Return an exit status, or fail with batch.raise.")
end

for library, name in pairs({ [os] = "execute", [io] = "popen" }) do
  local run_command = library[name]
  library[name] = function(...)
    errors.make_way()
    return run_command(...)
  end
end

-- C's types belong to the whole state and cannot be declared twice, but each partition runs its script's top level.
local declare, declared = ffi.cdef, {}

function ffi.cdef(declarations, ...)
  if select("#", ...) == 0 and declared[declarations] then return end
  declare(declarations, ...)
  declared[declarations] = true
end

-- Lua's own `require` and its modules see the same.
_G.batch, _G.job, _G.step, _G.print = batch, contexts.job, contexts.step, globals.print

return globals
