-- A shape is a schema as Lua tables, whose look-ups the compiler can lift out of a loop:
--   schema, count; names, from 1; offsets by name, from 0; wider, the shapes that one more name leads to.
local ffi = require("ffi")
local errors = require("batchyard.errors")
local host = require("batchyard.host")

local C, next, type = ffi.C, next, type

local shape = {}

local by_id = {}

function shape.of(schema)
  local found = by_id[schema.id]
  if found then return found end
  found = { schema = schema, count = schema.count, names = {}, offsets = {}, wider = {} }
  for offset = schema.count - 1, 0, -1 do
    local name = ffi.string(schema.names[offset])
    found.names[offset + 1], found.offsets[name] = name, offset
  end
  by_id[schema.id] = found
  return found
end

local function is_name(key)
  return type(key) == "string" and not key:find("\0", 1, true)
end

-- Schemas are never freed, so names that come from data must not make them without end.
local widenings_left, steps_left = host.max_shapes, host.max_shapes

function shape.widen(narrow, name)
  if not is_name(name) then errors.fault("a field's name is text, not %s", errors.show(name)) end
  if widenings_left == 0 then
    errors.fault('field "%s" makes more than %d different lists of fields\n'
      .. "hint: Names that come from data belong in a table inside one field.", name, host.max_shapes)
  end
  widenings_left = widenings_left - 1
  narrow.wider[name] = shape.of(C.batch_schema_with(narrow.schema, name))
  return narrow.wider[name]
end

local function of_keys(fields)
  local names = {}
  for name in next, fields do names[#names + 1] = name end
  table.sort(names)
  return (shape.of(C.batch_schema(ffi.new("const char *[?]", #names, names), #names)))
end

-- A tree of keys, in the order that `next` gives them. It finds a table's shape with no sorting.
local root, SHAPE = {}, "\0"

-- The shape with a table's keys in name order. Nil if it has none or they are not all names, and past the limit.
function shape.of_table(fields)
  local node = root
  for key in next, fields do
    local child = node[key]
    if not child or key == SHAPE then
      if steps_left == 0 or not is_name(key) then return nil end
      child, steps_left = {}, steps_left - 1
      node[key] = child
    end
    node = child
  end
  if not node[SHAPE] and node ~= root then node[SHAPE] = of_keys(fields) end
  return node[SHAPE]
end

return shape
