-- Items to and from Lua: the common kinds directly, and the rest through value.lua. Every script has its own copy.
local fresh = require("batchyard.fresh")
local native = require("batchyard.native")
local row = require("batchyard.row")
local scalar = require("batchyard.scalar")
local value = require("batchyard.value")

local type, LIST, RECORD = type, native.LIST, native.RECORD
local read, write, EXACT = scalar.read, scalar.write, scalar.EXACT
local lend, is_lent, store_lent, nulls = row.lend, row.is_lent, row.store_lent, value.nulls

local items = {}

function items.decode(slot)
  if slot.type == RECORD and slot.scale == 0 then return (lend(slot)) end
  if slot.type < LIST then return (read(slot, EXACT)) end
  local item = value.decode(slot, true)
  if slot.type == LIST and slot.length > 0 and slot.values.type == RECORD then setmetatable(item, row.Group) end
  return item
end

local function last_writer() return false end

local function encode_table(slot, fields)
  local whole = nulls[fields] and value.with_nulls(fields) or fields
  if last_writer(slot, whole) then return end
  local writer = fresh.writer_for(whole)
  if writer then
    last_writer = writer
    writer(slot, whole)
  else
    value.encode(slot, fields, "the item")
  end
end

-- A table with text keys becomes a record.
function items.encode(slot, item)
  if type(item) ~= "table" then
    if not write(slot, item) then scalar.refuse(item, "the item") end
  elseif is_lent(item) then
    store_lent(slot, item, "the item", 1)
  elseif not row.store(slot, item, "the item", 1) then
    encode_table(slot, value.viewed[item] or item)
  end
end

return items
