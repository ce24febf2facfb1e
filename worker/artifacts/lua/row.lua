-- Records as scripts see them. A lent row reads and writes the engine's values in place; a kept row owns Lua copies.
--
-- A row is a table, since the compiler can do without allocating a table even across calls of C. It can only if the
-- table holds no cdata, so the address is a number. Its own keys start with a NUL, which no column's name does.
local ffi = require("ffi")
local errors = require("batchyard.errors")
local native = require("batchyard.native")
local scalar = require("batchyard.scalar")
local shape = require("batchyard.shape")

local type, rawget, tonumber, setmetatable, cast = type, rawget, tonumber, setmetatable, ffi.cast
local call, LIST, RECORD = native.call, native.LIST, native.RECORD
local read, write, PRINTABLE = scalar.read, scalar.write, scalar.PRINTABLE
local Slot, Address = ffi.typeof("BatchValue *"), ffi.typeof("intptr_t")

local SHAPE, ADDRESS, ROOM, CHUNK, TABLES, FIELDS = "\0shape", "\0address", "\0room", "\0chunk", "\0tables", "\0fields"

-- value.lua adds encode, decode and copy, for what is nested in a row.
local row = {}

local Lent, Kept = {}, {}

local function missing(self, name)
  if name == "copy" then return row.copy end
  errors.fault("the record has no field %s\nhint: Its fields are %s.", errors.show(name),
    table.concat(self[SHAPE].names, ", "))
end

local function wider_shape(self, name)
  local narrow = self[SHAPE]
  return narrow.wider[name] or shape.widen(narrow, name)
end

-- Lent rows

local last_id, last_shape = -1, nil

function row.lend(slot)
  -- While the id repeats the shape is the same all through a loop, and so is all that is looked up in it.
  local id = slot.schema.id
  if id ~= last_id then last_id, last_shape = id, shape.of(slot.schema) end
  -- Only keys that come with a constant are in the constructor's template, and adding a key would be a real store.
  local self = { ["\0shape"] = false, ["\0address"] = 0, ["\0room"] = 0, ["\0chunk"] = 0 }
  self[SHAPE], self[CHUNK] = last_shape, native.chunk
  self[ADDRESS], self[ROOM] = tonumber(cast(Address, slot.values)), slot.length + slot.spare
  return (setmetatable(self, Lent))
end

local function values_of(self)
  if self[CHUNK] ~= native.chunk then
    errors.fault("this record was read in an earlier chunk, and is gone\nhint: Keep row:copy() in its place.")
  end
  return (cast(Slot, cast(Address, self[ADDRESS])))
end

-- A table in a field may be changed in place, so the row holds on to it, and converts it when it is handed back.
local function tables_of(self)
  if not rawget(self, TABLES) then rawset(self, TABLES, {}) end
  return self[TABLES]
end

local function read_table(self, offset, slot)
  local tables = tables_of(self)
  tables[offset] = tables[offset] or row.decode(slot, true)
  return tables[offset]
end

local function write_table(self, offset, slot, value)
  if type(value) ~= "table" then scalar.refuse(value, 'field "' .. self[SHAPE].names[offset + 1] .. '"') end
  slot.type, slot.length = LIST, 0
  tables_of(self)[offset] = value
end

local header = native.static("BatchValue")

local function write_header(self, slot)
  local own = self[SHAPE]
  slot.type, slot.scale, slot.spare, slot.length = RECORD, 0, self[ROOM] - own.count, own.count
  slot.values, slot.schema = values_of(self), own.schema
end

local function grow(self, wider)
  write_header(self, header)
  ffi.C.batch_record_extend(call.ctx, header, wider.schema)
  self[ADDRESS], self[ROOM] = tonumber(cast(Address, header.values)), header.length + header.spare
end

function Lent.__index(self, name)
  local offset = self[SHAPE].offsets[name]
  if not offset then return (missing(self, name)) end
  local slot = values_of(self) + offset
  local field = read(slot, PRINTABLE)
  if field or slot.type < LIST then return field end
  return (read_table(self, offset, slot))
end

local incoming = native.static("BatchValue")

local function append_with_growth(self, wider, value)
  -- The value is put aside first, since the compiler would have to allocate a decimal that is read after a call of C.
  local is_scalar = write(incoming, value)
  grow(self, wider)
  local offset = wider.count - 1
  local slot = values_of(self) + offset
  self[SHAPE] = wider
  if is_scalar then slot[0] = incoming[0] else write_table(self, offset, slot, value) end
end

function Lent.__newindex(self, name, value)
  local offset = self[SHAPE].offsets[name]
  if not offset then
    local wider = wider_shape(self, name)
    offset = self[SHAPE].count
    if offset >= self[ROOM] then
      append_with_growth(self, wider, value)
      return
    end
    self[SHAPE] = wider
  end
  local slot = values_of(self) + offset
  if not write(slot, value) then write_table(self, offset, slot, value) end
end

local function store_tables(self, depth, name)
  local values = values_of(self)
  for offset, value in pairs(self[TABLES]) do
    if values[offset].type >= LIST then row.encode(values + offset, value, name, depth + 1) end
  end
end

function row.store_lent(slot, self, name, depth)
  if rawget(self, TABLES) then store_tables(self, depth, name) end
  write_header(self, slot)
end

-- Kept rows

-- The fields are by offset.
function row.keep(schema, fields)
  return (setmetatable({ ["\0shape"] = shape.of(schema), ["\0fields"] = fields }, Kept))
end

function Kept.__index(self, name)
  local offset = self[SHAPE].offsets[name]
  if not offset then return (missing(self, name)) end
  return self[FIELDS][offset]
end

function Kept.__newindex(self, name, value)
  if not self[SHAPE].offsets[name] then self[SHAPE] = wider_shape(self, name) end
  self[FIELDS][self[SHAPE].offsets[name]] = value
end

local function store_kept(slot, self, name, depth)
  local own, fields = self[SHAPE], self[FIELDS]
  local values = cast(Slot, ffi.C.batch_alloc(call.ctx, own.count * ffi.sizeof("BatchValue")))
  for offset = 0, own.count - 1 do row.encode(values + offset, fields[offset], name, depth + 1) end
  slot.type, slot.scale, slot.spare, slot.length = RECORD, 0, 0, own.count
  slot.values, slot.schema = values, own.schema
end

-- Both kinds

local function next_field(self, previous)
  local own = self[SHAPE]
  local name = own.names[previous == nil and 1 or own.offsets[previous] + 2]
  if name then return name, self[name] end
end

local function each_field(self)
  return next_field, self, nil
end

local function describe(self)
  local fields = {}
  for name, value in each_field(self) do fields[#fields + 1] = name .. " = " .. errors.show(value) end
  return "{" .. table.concat(fields, ", ") .. "}"
end

for _, meta in ipairs({ Lent, Kept }) do
  meta.__pairs, meta.__tostring, meta.__concat = each_field, describe, errors.concatenate
end

-- A list of rows, as group-by makes. It is easily taken for one row, whose every field would then seem to be null.
row.Group = {}

function row.Group.__index(group, name)
  local first = rawget(group, 1)
  if type(name) == "string" and type(first) == "table" then
    local own = rawget(first, SHAPE)
    if own and own.offsets[name] or rawget(first, name) ~= nil then
      errors.fault("the item is a list of records, and has no field %s\nhint: Write item[1].%s for its first record's.",
        errors.show(name), name)
    end
  end
end

-- Returns false if the table is no row.
function row.store(slot, self, name, depth)
  local meta = getmetatable(self)
  if meta == Lent then
    row.store_lent(slot, self, name, depth)
  elseif meta == Kept then
    store_kept(slot, self, name, depth)
  else
    return false
  end
  return true
end

function row.is_lent(value)
  return getmetatable(value) == Lent
end

return row
