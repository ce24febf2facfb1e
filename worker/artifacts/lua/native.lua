-- The C that the binding calls. The types mirror batchyard.h, whose layout is the plugin ABI, and bridge.h.
local ffi = require("ffi")

ffi.cdef([[
typedef struct BatchContext BatchContext;
typedef struct { int32_t count, id; const char *const *names; } BatchSchema;
typedef struct BatchValue {
  uint8_t type, scale;
  uint16_t spare;
  uint32_t length;
  union { int64_t integer; double real; const char *text; struct BatchValue *values; };
  union { int64_t high; const BatchSchema *schema; };
} BatchValue;
typedef struct { BatchValue value; const char *file; int64_t line; const char *raw; size_t raw_size; } BatchItem;
typedef struct { int year, month, day; } BatchCivilDate;
typedef struct {
  BatchContext *ctx;
  const char *name;
  BatchValue *argument, *result, **arguments;
  BatchItem *items;
  int32_t count, done, code, chunk;
} BatchScriptCall;

void batch_catch(BatchContext *, const char **error_class, const char **message);
void batch_log(BatchContext *, const char *format, ...);
void *batch_alloc(BatchContext *, size_t);
void batch_mark(BatchContext *);
void batch_rewind(BatchContext *);
BatchValue *batch_record_extend(BatchContext *, BatchValue *record, const BatchSchema *wider);
const BatchSchema *batch_schema(const char **names, size_t count);
const BatchSchema *batch_schema_with(const BatchSchema *, const char *name);
bool batch_catch_up(BatchContext *);
bool batch_stopping(BatchContext *);
bool batch_sleep(BatchContext *, double seconds);
bool batch_set(BatchContext *, int field, const BatchValue *);
bool batch_hold(BatchContext *, int field, void *fetch);
bool batch_holds(BatchContext *, int field, void *fetch);
const char *batch_method_name(int method);
bool sql_lookup(BatchContext *, const char *url, const char *query, const BatchValue *, size_t, BatchValue *rows);
void sql_lookups_let_go(void);
bool http_call(BatchContext *, const BatchValue *options, BatchValue *answer);

bool decimal_add(const BatchValue *, const BatchValue *, BatchValue *);
bool decimal_subtract(const BatchValue *, const BatchValue *, BatchValue *);
bool decimal_multiply(const BatchValue *, const BatchValue *, BatchValue *);
bool decimal_round(const BatchValue *, int places, int rounding, BatchValue *);
bool decimal_divide(const BatchValue *, const BatchValue *, int places, int rounding, BatchValue *);
int decimal_compare(const BatchValue *, const BatchValue *);
bool decimal_from_double(double, BatchValue *);
bool calendar_date(int64_t days, BatchCivilDate *);
char *scalar_format(const BatchValue *, char *room);

extern BatchScriptCall script_call;
bool script_fetch(BatchContext *, int field, BatchValue *);
bool script_parse(int type, const char *text, size_t size, BatchValue *);
bool script_try_parse(int type, const char *text, size_t size, BatchValue *);
bool script_days(int year, int month, int day, int64_t *days);
char *script_format_time(int year, int month, int day, int64_t microseconds, const char *format);
bool script_json_encode(BatchValue *);
bool script_json_decode(const char *text, size_t size, BatchValue *);

char *g_utf8_strup(const char *, intptr_t);
char *g_utf8_strdown(const char *, intptr_t);
int g_utf8_validate_len(const char *, size_t, const char **end);
void g_free(void *);
void g_usleep(unsigned long microseconds);
int64_t g_get_real_time(void);
]])

local C = ffi.C
local native = {
  call = ffi.cast("BatchScriptCall *", C.script_call),
  -- The instance whose call is under way, and the number of its chunk.
  script = false,
  chunk = 0,
  statics = {},

  NULL = 0, BOOL = 1, INT = 2, FLOAT = 3, DECIMAL = 4, DATE = 5, TIMESTAMP = 6, TEXT = 7, BYTES = 8,
  LIST = 9, MAP = 10, RECORD = 11,
}

-- A pointer to memory that lasts. The compiler treats a pointer as a constant, but not the array behind it.
function native.static(ctype, count)
  local array = ffi.new(ctype .. "[?]", count or 1)
  table.insert(native.statics, array)
  return (ffi.cast(ctype .. " *", array))
end

local SCALAR_TEXT_ROOM = 64
local room = native.static("char", SCALAR_TEXT_ROOM)

-- The text of a value that is neither text nor a container.
function native.format(slot)
  return (ffi.string(room, C.scalar_format(slot, room) - room))
end

return native
