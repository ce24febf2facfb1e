-- Decimals. A short one's digits are a Lua number, so that its arithmetic compiles to a few instructions. Whatever
-- that cannot do exactly goes to common/decimal.c.
local ffi = require("ffi")
local errors = require("batchyard.errors")
local native = require("batchyard.native")
local new_table = require("table.new")

local type, tonumber, istype, arshift, tobit = type, tonumber, ffi.istype, bit.arshift, bit.tobit
local floor, ceil, abs, min, max = math.floor, math.ceil, math.abs, math.min, math.max
local C, NULL, INT, DECIMAL = ffi.C, native.NULL, native.INT, native.DECIMAL
local from_double, compare = C.decimal_from_double, C.decimal_compare

local MAX_PLACES = 38
local HALF_EVEN, HALF_UP, DOWN = 0, 1, 2
local ROUNDINGS = { ["half-even"] = HALF_EVEN, ["half-up"] = HALF_UP, down = DOWN }

-- Below this, digits are exact, and no quotient by a power of ten is so near a half or a whole as to be taken for it.
local SHORT = 2 ^ 51
-- In place of digits that are not known. It makes NaN of every result, which is not below SHORT.
local LONG = 0 / 0

-- One that is read from a slot has that slot's _type, _low and _high, and its _digits count only if they are short.
-- One that is worked out here has just digits and a scale. A long integer keeps its type until it is calculated with.
ffi.cdef("typedef struct { const double _digits; const int _scale, _type; const int64_t _low, _high; } BatchDecimal;")
local Decimal = ffi.typeof("BatchDecimal")

local left, right, result = native.static("BatchValue"), native.static("BatchValue"), native.static("BatchValue")

local decimal, methods = {}, {}

-- What digits are multiplied by to gain so many places. It is 1 for fewer than none, which spares a branch.
local widening = native.static("double", 2 * MAX_PLACES + 1) + MAX_PLACES
for places = -MAX_PLACES, MAX_PLACES do widening[places] = tonumber("1e" .. max(places, 0)) end

local function short(digits, scale)
  return (Decimal(digits, scale, NULL, 0, 0))
end

local function read(slot)
  local low, high = slot.integer, slot.high
  return (Decimal(high == arshift(low, 63) and tonumber(low) or LONG, slot.scale, DECIMAL, low, high))
end

local function write_digits(slot, digits, scale)
  slot.type, slot.scale, slot.integer = DECIMAL, scale, digits
  slot.high = arshift(slot.integer, 63)
end

local function write(slot, d)
  if d._type == NULL then
    write_digits(slot, d._digits, d._scale)
  else
    slot.type, slot.scale, slot.integer, slot.high = d._type, d._scale, d._low, d._high
  end
end

local function is_decimal(value)
  return type(value) == "cdata" and istype(Decimal, value)
end

-- The first fractions that scripts use, mostly their constants. Looking up a constant costs nothing in a loop.
local fractions_left = 128
local fractions = new_table(0, 2 * fractions_left)

-- The digits and scale of an operand. The digits are LONG if only C can tell them.
local function parts(value)
  if is_decimal(value) then return value._digits, value._scale end
  if type(value) ~= "number" then return LONG, 0 end
  if floor(value) == value and abs(value) < SHORT then return value, 0 end
  local known = fractions[value]
  if known then return known._digits, known._scale end
  return LONG, 0
end

-- Both operands' digits at the larger scale, and that scale. They are exact if `fit` says so.
local function align(a, b)
  local x, x_scale = parts(a)
  local y, y_scale = parts(b)
  return x * widening[y_scale - x_scale], y * widening[x_scale - y_scale], max(x_scale, y_scale)
end

local function fit(x, y)
  return abs(x) + abs(y) < SHORT
end

-- Returns false if the number is no exact decimal.
local function convert_number(slot, number)
  local digits, scale = parts(number)
  if abs(digits) < SHORT then
    write_digits(slot, digits, scale)
    return true
  end
  if not from_double(number, slot) then return false end
  if fractions_left > 0 and slot.scale > 0 then fractions[number], fractions_left = read(slot), fractions_left - 1 end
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

local function check_self(d, method)
  if not is_decimal(d) then errors.fault("%s is a method: call it as d:%s(...)", method, method) end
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
  local x, y, scale = align(a, b)
  if fit(x, y) then return (short(x + y, scale)) end
  load(a, b)
  if not add(left, right, result) then overflow("+") end
  return (read(result))
end

function meta.__sub(a, b)
  local x, y, scale = align(a, b)
  if fit(x, y) then return (short(x - y, scale)) end
  load(a, b)
  if not subtract(left, right, result) then overflow("-") end
  return (read(result))
end

function meta.__mul(a, b)
  local x, x_scale = parts(a)
  local y, y_scale = parts(b)
  local product, scale = x * y, x_scale + y_scale
  if abs(product) < SHORT and scale <= MAX_PLACES then return (short(product, scale)) end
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
  local x, y = align(a, b)
  if fit(x, y) then return x - y end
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

-- A sum with this has no room for a fraction, and the processor drops one by rounding half to even.
local NO_FRACTION = 1.5 * 2 ^ 52

-- One of the two terms is always zero. A branch on the sign would double the traces.
local function round_number(number, rounding)
  if rounding == HALF_EVEN then return number + NO_FRACTION - NO_FRACTION end
  local lean = rounding == HALF_UP and 0.5 or 0
  return floor(max(number, 0) + lean) + ceil(min(number, 0) - lean)
end

function methods.round(d, places, rounding)
  check_self(d, "round")
  places, rounding = places or 0, rounding_named(rounding)
  check_places(places)
  local scale = tobit(places)
  local digits = d._digits * widening[scale - d._scale]
  if abs(digits) < SHORT then return (short(round_number(digits / widening[d._scale - scale], rounding), scale)) end
  write(left, d)
  if not round(left, places, rounding, result) then overflow("to", places .. " places") end
  return (read(result))
end

function methods.div(d, divisor, places, rounding)
  check_self(d, "div")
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
  -- With both operands exact, the quotient is the nearest number. The sum makes 0 of -0.
  if abs(d._digits) < SHORT and d._scale <= 22 then return d._digits / widening[d._scale] + 0 end
  return (tonumber(meta.__tostring(d)))
end

ffi.metatype(Decimal, meta)

function decimal.new(value)
  if is_decimal(value) then return value end
  local digits, scale = parts(value)
  if abs(digits) < SHORT then return (short(digits, scale)) end
  convert(result, value)
  return (read(result))
end

-- Equal long integers are one object, so that they work as keys of a table.
local integers = setmetatable({}, { __mode = "v" })

function decimal.read_integer(slot)
  local key = ffi.string(ffi.cast("const char *", slot) + 8, 8)
  local integer = integers[key]
  if not integer then
    integer = Decimal(LONG, 0, INT, slot.integer, arshift(slot.integer, 63))
    integers[key] = integer
  end
  return integer
end

decimal.read, decimal.write, decimal.is = read, write, is_decimal

return decimal
