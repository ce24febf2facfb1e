-- Dates and timestamps. Both are a day and a time of day; a number beside one counts days or seconds.
local ffi = require("ffi")
local errors = require("batchyard.errors")
local native = require("batchyard.native")

local type, istype, floor = type, ffi.istype, math.floor
local C, DATE, TIMESTAMP = ffi.C, native.DATE, native.TIMESTAMP

local SECOND = 1e6
local MINUTE, HOUR, DAY = 60 * SECOND, 3600 * SECOND, 86400 * SECOND
local FIRST_DAY, LAST_DAY = -719162, 2932896 -- 0001-01-01 and 9999-12-31

ffi.cdef("typedef struct { const double _days, _micros; const uint8_t _utc, _type; } BatchDate;")
local Date = ffi.typeof("BatchDate")

local scratch, civil = native.static("BatchValue"), native.static("BatchCivilDate")
local day_number = native.static("int64_t")

local date, parts, methods, meta = {}, {}, {}, { __concat = errors.concatenate }

local function is_date(value)
  return type(value) == "cdata" and istype(Date, value)
end

local function make(kind, days, micros, utc)
  local carried = floor(micros / DAY)
  days = days + carried
  if not (days >= FIRST_DAY and days <= LAST_DAY) then -- luacheck: ignore 581 (true of NaN too)
    errors.fail("batch.data.value", "the date is outside the years 1 to 9999")
  end
  return (Date(days, micros - carried * DAY, utc, kind))
end

function date.read(slot)
  if slot.type == DATE then return (make(DATE, tonumber(slot.integer), 0, 0)) end
  return (make(TIMESTAMP, tonumber(slot.integer / DAY), tonumber(slot.integer % DAY), slot.scale))
end

function date.write(slot, d)
  slot.type, slot.scale = d._type, d._utc
  slot.integer = d._type == DATE and 0LL + d._days or (0LL + d._days) * DAY + d._micros
end

local function parse(kind, text)
  if not C.script_parse(kind, text, #text, scratch) then errors.fail_as_engine() end
  return (date.read(scratch))
end

local function whole(number, what)
  if type(number) ~= "number" or number % 1 ~= 0 then
    errors.fault("%s must be a whole number, not %s", what, errors.show(number))
  end
  return number
end

local function micros_of(seconds)
  if type(seconds) ~= "number" then errors.fault("seconds must be a number, not %s", errors.show(seconds)) end
  return (floor(seconds * SECOND + 0.5))
end

local function days_of(year, month, day)
  local largest = math.max(math.abs(whole(year, "the year")), math.abs(whole(month, "the month")),
    math.abs(whole(day, "the day")))
  if largest > 9999 or not C.script_days(year, month, day, day_number) then
    errors.fail("batch.data.value", "there is no date %04d-%02d-%02d", year, month, day)
  end
  return (tonumber(day_number[0]))
end

local function last_day(year, month)
  return month == 12 and 31 or days_of(year, month + 1, 1) - days_of(year, month, 1)
end

local function split(d)
  C.calendar_date(d._days, civil)
  return civil.year, civil.month, civil.day
end

local function on_day(d, days)
  return (make(d._type, days, d._micros, d._utc))
end

-- Making them

function date.new_date(year, month, day)
  if type(year) == "string" and month == nil then return (parse(DATE, year)) end
  return (make(DATE, is_date(year) and year._days or days_of(year, month, day), 0, 0))
end

function date.new_timestamp(year, month, day, hour, minute, second)
  if type(year) == "string" and month == nil then return (parse(TIMESTAMP, year)) end
  if is_date(year) then return (make(TIMESTAMP, year._days, year._micros, year._utc)) end
  hour, minute, second = whole(hour or 0, "the hour"), whole(minute or 0, "the minute"), second or 0
  local micros = micros_of(second)
  if math.min(hour, minute, second) < 0 or hour > 23 or minute > 59 or second >= 60 then
    errors.fail("batch.data.value", "there is no time %02d:%02d:%02d", hour, minute, second)
  end
  return (make(TIMESTAMP, days_of(year, month, day), hour * HOUR + minute * MINUTE + micros, 0))
end

function date.today()
  return (parse(DATE, os.date("%Y-%m-%d")))
end

function date.now()
  return (make(TIMESTAMP, 0, tonumber(C.g_get_real_time()), 1))
end

-- Parts

function parts.year(d) return (split(d)) end
function parts.month(d) return (select(2, split(d))) end
function parts.day(d) return (select(3, split(d))) end
function parts.hour(d) return (floor(d._micros / HOUR)) end
function parts.minute(d) return floor(d._micros / MINUTE) % 60 end
function parts.second(d) return floor(d._micros / SECOND) % 60 end
function parts.microsecond(d) return d._micros % SECOND end
function parts.weekday(d) return (d._days + 3) % 7 + 1 end
function parts.yearday(d) return d._days - days_of(split(d), 1, 1) + 1 end

function meta.__index(d, name)
  local part = parts[name]
  if part then return (part(d)) end
  return methods[name] or errors.fault("a date has no %s", errors.show(name))
end

-- Arithmetic

function methods.addDays(d, count)
  return (on_day(d, d._days + whole(count, "days")))
end

function methods.addMonths(d, count)
  local year, month, day = split(d)
  local months = year * 12 + month - 1 + whole(count, "months")
  year, month = floor(months / 12), months % 12 + 1
  return (on_day(d, days_of(year, month, math.min(day, last_day(year, month)))))
end

function methods.addYears(d, count)
  return (methods.addMonths(d, 12 * whole(count, "years")))
end

function methods.startOfMonth(d)
  return (on_day(d, d._days - parts.day(d) + 1))
end

function methods.endOfMonth(d)
  local year, month, day = split(d)
  return (on_day(d, d._days - day + last_day(year, month)))
end

local function shifted(d, amount, sign)
  if d._type == DATE then return (on_day(d, d._days + sign * whole(amount, "days"))) end
  return (make(TIMESTAMP, d._days, d._micros + sign * micros_of(amount), d._utc))
end

-- Text beside a date is read as one of its kind.
local function operand(value, other)
  if is_date(value) then return value end
  if type(value) ~= "string" then errors.fault("expected a date, got %s", errors.show(value)) end
  return (parse(other._type, value))
end

local function micros_between(a, b)
  a, b = operand(a, b), operand(b, a)
  return (a._days - b._days) * DAY + (a._micros - b._micros), a._type == DATE and b._type == DATE
end

function meta.__add(a, b)
  if is_date(a) then return (shifted(a, b, 1)) end
  return (shifted(b, a, 1))
end

function meta.__sub(a, b)
  if type(b) == "number" then return (shifted(a, b, -1)) end
  local micros, in_days = micros_between(a, b)
  return micros / (in_days and DAY or SECOND)
end

local function equals_text(d, text)
  return #text > 0 and C.script_try_parse(d._type, text, #text, scratch) and micros_between(d, date.read(scratch)) == 0
end

function meta.__eq(a, b)
  if type(b) == "string" then return (equals_text(a, b)) end
  if type(a) == "string" then return (equals_text(b, a)) end
  return is_date(a) and is_date(b) and micros_between(a, b) == 0
end

function meta.__lt(a, b)
  return micros_between(a, b) < 0
end

function meta.__le(a, b)
  return micros_between(a, b) <= 0
end

-- Text

function meta.__tostring(d)
  date.write(scratch, d)
  return (native.format(scratch))
end

function methods.format(d, format)
  local year, month, day = split(d)
  local is_text = type(format) == "string" and not format:find("\0", 1, true)
  local formatted = is_text and C.script_format_time(year, month, day, d._micros, format) or nil
  if formatted == nil then errors.fault('%s is not a date format such as "%%d.%%m.%%Y"', errors.show(format)) end
  local text = ffi.string(formatted)
  C.g_free(formatted)
  return text
end

ffi.metatype(Date, meta)

date.is = is_date

return date
