-- The converter between Lua and BatchValue. What it makes is in chunk memory.
local ffi = require("ffi")
local errors = require("batchyard.errors")
local host = require("batchyard.host")
local native = require("batchyard.native")
local row = require("batchyard.row")
local scalar = require("batchyard.scalar")
local shape = require("batchyard.shape")
local new_table = require("table.new")

local type, next, rawget = type, next, rawget
local C, call, NULL, LIST, MAP, RECORD = ffi.C, native.call, native.NULL, native.LIST, native.MAP, native.RECORD
local read, write, store_row, lend = scalar.read, scalar.write, row.store, row.lend
local EXACT, PRINTABLE, MAX_DEPTH = scalar.EXACT, scalar.PRINTABLE, host.max_depth
local Slot, SLOT_SIZE = ffi.typeof("BatchValue *"), ffi.sizeof("BatchValue")

local value = {}

-- A null reads as nil, so a table loses that key, and an empty one looks like a list. For such a table this has the
-- keys that were null, which it gets back when it is converted again.
local nulls = setmetatable({}, { __mode = "k" })

-- The tables behind read-only views.
value.viewed = setmetatable({}, { __mode = "k" })

-- To Lua

local decode

local function decode_list(slot, lent)
  local list = new_table(slot.length, 0)
  for i = 1, slot.length do
    local member = slot.values + (i - 1)
    list[i] = member.type == NULL and scalar.null or decode(member, lent)
  end
  return list
end

local function decode_field(fields, key, member, lent)
  if member.type == NULL then
    nulls[fields] = nulls[fields] or {}
    nulls[fields][key] = scalar.null
  elseif member.type < LIST then
    fields[key] = read(member, EXACT)
  else
    fields[key] = decode(member, lent)
  end
end

local function decode_map(slot, lent)
  local fields = {}
  if slot.length == 0 then nulls[fields] = {} end
  for i = 0, slot.length - 1, 2 do decode_field(fields, decode(slot.values + i), slot.values + i + 1, lent) end
  return fields
end

local function decode_plain_record(slot, lent)
  local fields, names = new_table(0, slot.length), shape.of(slot.schema).names
  for i = 1, slot.length do decode_field(fields, names[i], slot.values + (i - 1), lent) end
  return fields
end

local function decode_kept_row(slot)
  local fields = new_table(slot.length, 0)
  for offset = 0, slot.length - 1 do
    local member = slot.values + offset
    if member.type < LIST then fields[offset] = read(member, PRINTABLE) else fields[offset] = decode(member) end
  end
  return (row.keep(slot.schema, fields))
end

-- With `lent`, records are not copied, and last only as long as the chunk.
function decode(slot, lent)
  local kind = slot.type
  if kind == RECORD then
    if slot.scale == 1 then return (decode_plain_record(slot, lent)) end
    if lent then return (lend(slot)) end
    return (decode_kept_row(slot))
  end
  if kind == LIST then return (decode_list(slot, lent)) end
  if kind == MAP then return (decode_map(slot, lent)) end
  return (read(slot, EXACT))
end

-- Decodes what the engine made since batch_mark, and frees it, or a batchlet that keeps asking would keep growing.
function value.take(slot)
  local data = decode(slot)
  C.batch_rewind(call.ctx)
  return data
end

-- From Lua

local encode

function value.allocate(count)
  return (ffi.cast(Slot, C.batch_alloc(call.ctx, count * SLOT_SIZE)))
end

function value.with_nulls(fields)
  local whole = {}
  for key, null in next, nulls[fields] do whole[key] = null end
  for key, member in next, fields do whole[key] = member end
  return whole
end

-- Its length, if its keys are just 1, 2, 3...
local function list_length(fields)
  local count = 0
  for _ in next, fields do
    count = count + 1
    if rawequal(rawget(fields, count), nil) then return nil end
  end
  return count
end

local function key_before(a, b)
  if type(a) ~= type(b) then return type(a) < type(b) end
  if type(a) == "number" or type(a) == "string" then return a < b end
  return tostring(a) < tostring(b)
end

local function flatten_map(fields, name)
  local keys, members = {}, {}
  for key in next, fields do
    if type(key) == "table" or key == nil then errors.fault("%s has %s as a key", name, errors.show(key)) end
    keys[#keys + 1] = key
  end
  table.sort(keys, key_before)
  for i, key in ipairs(keys) do members[2 * i - 1], members[2 * i] = key, fields[key] end
  return members
end

local function encode_table(slot, fields, name, depth)
  fields = value.viewed[fields] or fields
  local kind, members = LIST, fields
  local length = list_length(fields)
  if not length or nulls[fields] and (length == 0 or next(nulls[fields])) then
    kind, members = MAP, flatten_map(nulls[fields] and value.with_nulls(fields) or fields, name)
    length = #members
  end
  local values = value.allocate(length)
  for i = 1, length do encode(values + (i - 1), members[i], name, depth + 1) end
  slot.type, slot.scale, slot.spare, slot.length, slot.values = kind, 0, 0, length, values
end

-- `name` is what an error calls the whole value. After an error the slot is as it was.
function encode(slot, data, name, depth)
  if type(data) ~= "table" then
    if not write(slot, data) then scalar.refuse(data, name) end
    return
  end
  depth = depth or 1
  if depth > MAX_DEPTH then errors.fault("%s contains itself, or is nested more than %d deep", name, MAX_DEPTH) end
  if not store_row(slot, data, name, depth) then encode_table(slot, data, name, depth) end
end

local scratch = native.static("BatchValue")

function value.copy(data)
  if data == nil then errors.fault("there is nothing to copy\nhint: Write row:copy(), with a colon.") end
  encode(scratch, data, "what is copied")
  return (decode(scratch))
end

-- tostring, but a whole number keeps all its digits.
function value.text(data)
  if type(data) == "number" and math.abs(data) >= PRINTABLE and math.abs(data) <= EXACT and data % 1 == 0 then
    return (("%d"):format(data))
  end
  return (tostring(data))
end

-- pairs, but it honours __pairs, as later versions of Lua do.
function value.pairs(data)
  local meta = getmetatable(data)
  local iterate, state, first = (type(meta) == "table" and meta.__pairs or pairs)(data)
  return iterate, state, first
end

function value.encode_exit_status(slot, status)
  if type(status) == "table" or type(status) == "function" or type(status) == "userdata" then
    errors.fault("an exit status is text, not a %s", type(status))
  end
  write(slot, status ~= nil and value.text(status) or nil)
end

value.encode, value.decode, value.nulls = encode, decode, nulls
row.encode, row.decode, row.copy = encode, decode, value.copy

return value
