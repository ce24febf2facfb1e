-- A shape is a schema as Lua tables, whose look-ups the compiler can lift out of a loop:
--   schema, count; names, from 1; offsets by name, from 0; wider, the shapes that one more name leads to.
local ffi = require("ffi")
local errors = require("batchyard.errors")
local host = require("batchyard.host")

local C = ffi.C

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

function shape.is_name(key)
  return type(key) == "string" and not key:find("\0", 1, true)
end

-- Schemas are never freed, so names that come from data must not make them without end.
local widenings_left = host.max_shapes

function shape.widen(narrow, name)
  if not shape.is_name(name) then errors.fault("a field's name is text, not %s", errors.show(name)) end
  if widenings_left == 0 then
    errors.fault('field "%s" makes more than %d different lists of fields\n'
      .. "hint: Names that come from data belong in a table inside one field.", name, host.max_shapes)
  end
  widenings_left = widenings_left - 1
  narrow.wider[name] = shape.of(C.batch_schema_with(narrow.schema, name))
  return narrow.wider[name]
end

function shape.named(names)
  return (shape.of(C.batch_schema(ffi.new("const char *[?]", #names, names), #names)))
end

return shape
