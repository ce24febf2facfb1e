-- Makes records of plain tables. Each layout of keys gets a generated function with no loop in it, so that a processor
-- which returns a fresh table is still one trace.
local host = require("batchyard.host")
local native = require("batchyard.native")
local scalar = require("batchyard.scalar")
local shape = require("batchyard.shape")
local value = require("batchyard.value")

local next, write = next, scalar.write

local fresh = {}

local function put(slot, member)
  if not write(slot, member) then value.encode(slot, member, "the item", 2) end
end

local function finish(slot, values, own)
  slot.type, slot.scale, slot.spare, slot.length = native.RECORD, 1, 0, own.count
  slot.values, slot.schema = values, own.schema
  return true
end

-- The function returns false, having done nothing, for a table in which `next` finds other keys.
local function generate(fields)
  local code, names = { "local next, allocate, put, finish, shape = ...; return function(slot, fields)" }, {}
  local function add(format, ...) code[#code + 1] = format:format(...) end

  local previous = "nil"
  for name in next, fields do
    add("if next(fields, %s) ~= %q then return false end", previous, name)
    names[#names + 1], previous = name, ("%q"):format(name)
  end
  add("if next(fields, %s) ~= nil then return false end", previous)
  table.sort(names)
  add("local values = allocate(%d)", #names)
  for i, name in ipairs(names) do add("put(values + %d, fields[%q])", i - 1, name) end
  add("return (finish(slot, values, shape)) end")
  local maker = assert(loadstring(table.concat(code, "\n"), debug.getinfo(1, "S").source))
  return (maker(next, value.allocate, put, finish, shape.named(names)))
end

-- A tree of keys, in the order that `next` gives them, and the function for each node that a table has ended at.
local root, writers = {}, {}
local nodes_left = host.max_shapes

-- Nil if the table has no keys or they are not all names. Schemas are never freed, so also past the limit.
function fresh.writer_for(fields)
  local node = root
  for key in next, fields do
    if not node[key] then
      if nodes_left == 0 or not shape.is_name(key) then return nil end
      node[key], nodes_left = {}, nodes_left - 1
    end
    node = node[key]
  end
  if not writers[node] and node ~= root then writers[node] = generate(fields) end
  return writers[node]
end

return fresh
