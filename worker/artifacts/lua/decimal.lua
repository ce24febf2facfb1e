-- Decimals. The arithmetic is in common/decimal.c; this moves operands in and results out.
local ffi = require("ffi")
local errors = require("batchyard.errors")
local native = require("batchyard.native")
local new_table = require("table.new")

local type, istype, floor, abs = type, ffi.istype, math.floor, math.abs
local C, INT, DECIMAL = ffi.C, native.INT, native.DECIMAL
local from_double, compare = C.decimal_from_double, C.decimal_compare

local MAX_PLACES = 38
local HALF_EVEN, DOWN = 0, 2
local ROUNDINGS = { ["half-even"] = HALF_EVEN, ["half-up"] = 1, down = DOWN }

-- A long integer is one of these too, and keeps its type until it is calculated with.
ffi.cdef("typedef struct { const int64_t _low, _high; const uint8_t _scale, _type; } BatchDecimal;")
local Decimal = ffi.typeof("BatchDecimal")

local left, right, result = native.static("BatchValue"), native.static("BatchValue"), native.static("BatchValue")

local decimal, methods = {}, {}

local function read(slot)
  return (Decimal(slot.integer, slot.high, slot.scale, DECIMAL))
end

local function write(slot, d)
  slot.type, slot.scale, slot.integer, slot.high = d._type, d._scale, d._low, d._high
end

local function is_decimal(value)
  return type(value) == "cdata" and istype(Decimal, value)
end

-- The first fractions that scripts use, mostly their constants. Looking up a constant costs nothing in a loop.
local fractions_left = 128
local fractions = new_table(0, 2 * fractions_left)

local function remember(fraction, slot)
  fractions[fraction] = { low = tonumber(slot.integer), high = tonumber(slot.high), scale = slot.scale }
  fractions_left = fractions_left - 1
end

-- Returns false if the number is no exact decimal.
local function convert_number(slot, number)
  if floor(number) == number and abs(number) < 2 ^ 53 then
    slot.type, slot.scale, slot.integer, slot.high = DECIMAL, 0, number, number < 0 and -1 or 0
    return true
  end
  local known = fractions[number]
  if known then
    slot.type, slot.scale, slot.integer, slot.high = DECIMAL, known.scale, known.low, known.high
    return true
  end
  if not from_double(number, slot) then return false end
  if fractions_left > 0 and slot.scale > 0 then remember(number, slot) end
  return true
end

local function convert(slot, value)
  if type(value) == "number" then
    if convert_number(slot, value) then return end
    errors.fault("%.17g is not an exact decimal: a Lua number carries 15 digits\n"
      .. 'hint: Write it as batch.decimal("..."), and divide with d:div(divisor, places).', value)
  elseif type(value) == "string" then
    if not C.script_parse(DECIMAL, value, #value, slot) then errors.fail_as_engine() end
  elseif value == nil then
    errors.fault("expected a decimal or a number, got nil\nhint: A null field reads as nil.")
  else
    errors.fault("expected a decimal or a number, got %s", errors.show(value))
  end
end

-- A decimal is read before any C is called, since the compiler would have to allocate one that is read after.
local function load(a, b)
  local a_ready, b_ready = is_decimal(a), is_decimal(b)
  if a_ready then write(left, a) end
  if b_ready then write(right, b) end
  if not a_ready then convert(left, a) end
  if not b_ready then convert(right, b) end
end

local function load_self(d, method)
  if not is_decimal(d) then errors.fault("%s is a method: call it as d:%s(...)", method, method) end
  write(left, d)
end

local function overflow(operation, operand)
  errors.fail("batch.data.value", "%s %s %s has more than 38 digits", native.format(left), operation,
    operand or native.format(right))
end

local function check_places(places)
  if type(places) ~= "number" or places < 0 or places > MAX_PLACES or places % 1 ~= 0 then
    errors.fault("places must be a whole number from 0 to 38, not %s", errors.show(places))
  end
end

local function rounding_named(name)
  if name == nil then return HALF_EVEN end
  return ROUNDINGS[name] or errors.fault('rounding is "half-even", "half-up" or "down", not %s', errors.show(name))
end

local add, subtract, multiply, round = C.decimal_add, C.decimal_subtract, C.decimal_multiply, C.decimal_round
local meta = { __index = methods, __concat = errors.concatenate }

function meta.__add(a, b)
  load(a, b)
  if not add(left, right, result) then overflow("+") end
  return (read(result))
end

function meta.__sub(a, b)
  load(a, b)
  if not subtract(left, right, result) then overflow("-") end
  return (read(result))
end

function meta.__mul(a, b)
  load(a, b)
  if not multiply(left, right, result) then overflow("*") end
  return (read(result))
end

function meta.__unm(d)
  return 0 - d
end

function meta.__div()
  errors.fault("decimals have no /, since a quotient may never end\nhint: Write d:div(divisor, places).")
end

function meta.__pow()
  errors.fault("decimals have no ^\nhint: Multiply and round in a loop, or use tonumber(d).")
end

-- As for Lua's numbers, the remainder has the divisor's sign.
function meta.__mod(a, b)
  local rest = a - methods.div(decimal.new(a), b, 0, "down") * b
  if rest ~= 0 and (rest < 0) ~= (decimal.new(b) < 0) then return rest + b end
  return rest
end

-- Any number can be compared, math.huge included. This gives NaN for NaN, so that all comparisons are false.
local function order_with_number(d, number)
  write(left, d)
  if convert_number(right, number) then return (compare(left, right)) end
  return methods.tonumber(d) - number
end

local function order(a, b)
  if type(b) == "number" then return (order_with_number(a, b)) end
  if type(a) == "number" then return -order_with_number(b, a) end
  load(a, b)
  return (compare(left, right))
end

local function equals_text(d, text)
  write(left, d)
  return #text > 0 and C.script_try_parse(DECIMAL, text, #text, right) and compare(left, right) == 0
end

function meta.__eq(a, b)
  if type(b) == "string" then return (equals_text(a, b)) end
  if type(a) == "string" then return (equals_text(b, a)) end
  return (is_decimal(a) or type(a) == "number") and (is_decimal(b) or type(b) == "number") and order(a, b) == 0
end

function meta.__lt(a, b)
  return order(a, b) < 0
end

function meta.__le(a, b)
  return order(a, b) <= 0
end

function meta.__tostring(d)
  write(result, d)
  return (native.format(result))
end

function methods.round(d, places, rounding)
  load_self(d, "round")
  places = places or 0
  check_places(places)
  if not round(left, places, rounding_named(rounding), result) then overflow("to", places .. " places") end
  return (read(result))
end

function methods.div(d, divisor, places, rounding)
  load_self(d, "div")
  load(d, divisor)
  check_places(places)
  if right.integer == 0 and (right.type == INT or right.high == 0) then
    errors.fail("batch.data.value", "cannot divide %s by zero", native.format(left))
  end
  if not C.decimal_divide(left, right, places, rounding_named(rounding), result) then overflow("/") end
  return (read(result))
end

function methods.abs(d)
  if d < 0 then return -d end
  return d
end

function methods.places(d)
  return d._scale
end

function methods.tonumber(d)
  local digits = tonumber(d._low)
  -- With both operands exact, the quotient is the nearest number.
  if d._high == (digits < 0 and -1 or 0) and abs(digits) < 2 ^ 53 and d._scale <= 22 then
    return digits / 10 ^ d._scale
  end
  return (tonumber(meta.__tostring(d)))
end

ffi.metatype(Decimal, meta)

function decimal.new(value)
  if is_decimal(value) then return value end
  convert(result, value)
  return (read(result))
end

-- Equal long integers are one object, so that they work as keys of a table.
local integers = setmetatable({}, { __mode = "v" })

function decimal.read_integer(slot)
  local key = ffi.string(ffi.cast("const char *", slot) + 8, 8)
  local integer = integers[key]
  if not integer then
    integer = Decimal(slot.integer, slot.integer < 0 and -1 or 0, 0, INT)
    integers[key] = integer
  end
  return integer
end

decimal.read, decimal.write, decimal.is = read, write, is_decimal

return decimal
