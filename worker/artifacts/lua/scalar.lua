-- Values that hold no others, to and from Lua. A slot is a pointer to a BatchValue.
local ffi = require("ffi")
local date = require("batchyard.date")
local decimal = require("batchyard.decimal")
local errors = require("batchyard.errors")
local native = require("batchyard.native")

local type, tonumber, floor, abs = type, tonumber, math.floor, math.abs
local call, allocate, text_at, copy = native.call, ffi.C.batch_alloc, ffi.string, ffi.copy
local NULL, BOOL, INT, FLOAT, DECIMAL, TEXT, BYTES =
  native.NULL, native.BOOL, native.INT, native.FLOAT, native.DECIMAL, native.TEXT, native.BYTES
local read_decimal, write_decimal, is_decimal = decimal.read, decimal.write, decimal.is

local EXACT = 2 ^ 53

local scalar = {
  -- Limits for read: below the first a Lua number holds every integer, and below the second `..` shows it whole too.
  EXACT = EXACT,
  PRINTABLE = 1e14,
}

-- A null pointer, since that equals nil, and yet can stand in a table.
ffi.cdef("typedef struct BatchNull BatchNull;")
ffi.metatype("BatchNull", { __tostring = function() return "null" end, __concat = errors.concatenate })
scalar.null = ffi.cast("BatchNull *", nil)

-- Integers from `limit` up come as decimals with no places. A value that is no scalar gives nil.
function scalar.read(slot, limit)
  local kind = slot.type
  if kind == DECIMAL then return (read_decimal(slot)) end
  if kind == TEXT or kind == BYTES then return (text_at(slot.text, slot.length)) end
  if kind == INT then
    local number = tonumber(slot.integer)
    if abs(number) < limit then return number end
    return (decimal.read_integer(slot))
  end
  if kind == NULL then return nil end
  if kind == FLOAT then return slot.real end
  if kind == BOOL then return slot.integer ~= 0 end
  if kind < native.LIST then return (date.read(slot)) end
  return nil
end

-- Returns false, having changed nothing, if the value is no scalar. Text is copied to chunk memory.
function scalar.write(slot, value)
  local kind = type(value)
  if is_decimal(value) then
    write_decimal(slot, value)
  elseif kind == "number" then
    if floor(value) == value and abs(value) < EXACT then
      slot.type, slot.scale, slot.integer = INT, 0, value
    else
      slot.type, slot.scale, slot.real = FLOAT, 0, value
    end
  elseif kind == "string" then
    local text = allocate(call.ctx, #value)
    copy(text, value, #value)
    slot.type, slot.scale, slot.length, slot.text = TEXT, 0, #value, text
  elseif kind == "boolean" then
    slot.type, slot.scale, slot.integer = BOOL, 0, value and 1 or 0
  elseif date.is(value) then
    date.write(slot, value)
  elseif value == nil then
    slot.type, slot.scale, slot.length = NULL, 0, 0
  elseif kind == "cdata" and ffi.istype("int64_t", value) then
    slot.type, slot.scale, slot.integer = INT, 0, value
  else
    return false
  end
  return true
end

function scalar.refuse(value, name)
  errors.fault("%s holds a %s\nhint: Data is numbers, strings, booleans, decimals, dates, or tables of them.",
    name, type(value))
end

return scalar
